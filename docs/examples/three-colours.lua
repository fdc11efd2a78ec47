-- Smears a spiral through three colours. Each keeps its volume.
local card = decant.create("spiral", {preset = "three-colours"})
local before = card:field("height")

for beat in decant.every(1 / 60, 150) do
    local angle, out = beat / 9, 0.015 + 0.0002 * beat
    card:post("pointer", {name = "finger", radius = 0.009,
                          position = {0.1 + out * math.cos(angle), 0, 0.1 + out * math.sin(angle)}})
end
card:remove{name = "finger"}

local after = card:field("height")
for colour = 1, #after do
    assert(math.abs(after[colour]:sum() / before[colour]:sum() - 1) < 1e-4, "cream was lost")
end
card:delete()
