-- Shakes a head, and then blows its hair aside.
local head = decant.create("shaken", {preset = "hair", params = {guides = 128, wind = {0, 0, 0}}})

for step = 1, 40 do
    local angle = 0.3 * math.sin(step * math.pi / 10)
    head:move{rotation = {0, math.sin(angle), 0, math.cos(angle)}}
    head:wait(1)
end
local calm = head:field("position"):mean(1)
head:set{params = {wind = {8, 0, 0}}}
head:wait(60)
local blown = head:field("position"):mean(1) - calm
print(("the wind moved it %.2f m"):format(blown))
assert(blown > 0.02, "the hair did not move")
head:delete()
