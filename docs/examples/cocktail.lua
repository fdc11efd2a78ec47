-- Mixes a drink: three pours, some ice, and a stir.
local glass = decant.create("bar", {preset = "cocktail", params = {grid = 24, layers = {}}})

for _, bottle in ipairs{{"#c4122e", 60}, {"#ff7a14", 140}, {"#1e78e6", 80}} do
    glass:pour{color = bottle[1], volume = bottle[2] * 1e-6, seconds = 0.5}
    glass:wait(35)
end
for cube = 1, 3 do
    glass:ice{name = "cube" .. cube}
    glass:wait(15)
end
for beat in decant.every(1 / 60, 60) do
    local angle = beat / 6
    glass:post("pointer", {name = "spoon", radius = 0.005,
                           position = {0.022 * math.cos(angle), 0.03, 0.022 * math.sin(angle)}})
end
glass:remove{name = "spoon"}

local millilitres = glass:field("layers"):sum(4) * 1e6
print(("%.0f ml and %d cubes"):format(millilitres, #glass:field("bodies")))
assert(math.abs(millilitres - 280) < 1)
glass:delete()
