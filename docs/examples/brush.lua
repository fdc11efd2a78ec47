-- Presses a brush against a ball, and checks that its bristles spread.
local brush = decant.create("pressed", {preset = "brush", params = {
    guides = 96, colliders = {{shape = "sphere", position = {0, 0.16, 0}, radius = 0.08}}}})

local before = brush:field("position"):max(1)
for step = 1, 20 do
    brush:move{position = {0, 0.002 * step, 0}}
    brush:wait(2)
end
assert(brush:field("position"):max(1) > before + 0.003, "the bristles did not spread")
brush:delete()
