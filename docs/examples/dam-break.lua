-- Rocks a tank from side to side, and checks that the water follows.
local tank = decant.create("rocked", {preset = "dam-break", params = {spacing = 0.06}})

local function middle_after_leaning(sideways)
    tank:set{params = {gravity = {sideways, -9.81, 0}}}
    tank:wait(50)
    return tank:field("position"):mean(1)
end

for _ = 1, 2 do
    local right, left = middle_after_leaning(6), middle_after_leaning(-6)
    print(("the water swung %.2f m"):format(right - left))
    assert(right > left, "the water did not follow")
end
tank:delete()
