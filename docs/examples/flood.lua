-- Times a flood on its way to the far wall.
local basin = decant.create("flooded", {preset = "flood", paused = true})

local function is_wet_at_the_wall()
    local middle_row = basin:field("height")[64]
    return middle_row[#middle_row] > 0.005
end

repeat
    basin:step{ticks = 3}
    assert(basin.tick < 180, "the water never came")
until is_wet_at_the_wall()
print(("the water took %.2f s"):format(basin.tick / 60))
basin:delete()
