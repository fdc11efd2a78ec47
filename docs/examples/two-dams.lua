-- Steps two columns of liquid into each other as fast as the server can, and measures the splash.
local tank = decant.create("splash", {preset = "two-dams", params = {spacing = 0.06}, paused = true})

local highest = 0
tank:step{ticks = 20}
for _ = 1, 6 do
    tank:step{ticks = 5}
    highest = math.max(highest, tank:frame("position"):max(2))
end
print(("the splash reached %.2f m"):format(highest))
assert(highest > 0.3)
tank:delete()
