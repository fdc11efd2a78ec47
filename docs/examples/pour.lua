-- Fills the cup until its ball floats, shuts the tap, and slides the cup aside.
local sink = decant.create("poured", {preset = "pour", params = {spacing = 0.04}})

local function ball(axis)
    return sink:field("bodies"):mean(axis)
end

sink:emitter{name = "tap", radius = 0.07}
sink:wait(90)
sink:remove{name = "tap"}
print(("the ball floats at %.2f m"):format(ball(2)))
assert(ball(2) > 0.12, "the ball did not rise")

for step = 1, 20 do
    sink:collider{name = "cup", position = {0.35 + 0.01 * step, 0, 0.3}}
    sink:wait(2)
end
assert(ball(1) > 0.38, "the ball did not go along")
sink:delete()
