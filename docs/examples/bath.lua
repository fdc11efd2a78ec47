-- Skips a stone across a bath. No touch changes how much water there is.
local bath = decant.create("skipped", {preset = "bath", params = {rain = 0}, paused = true})
local before = bath:field("height"):mean()

for skip = 0, 5 do
    bath:drop{center = {0.2 + 0.28 * skip, 0.65}, radius = 0.05, amount = 0.04 - 0.005 * skip,
              at = 30 + 12 * skip}
end
bath:resume()
bath:wait(120)

assert(bath:frame("height"):max() > 0.1605, "there are no waves")
assert(math.abs(bath:field("height"):mean() / before - 1) < 1e-5, "water was lost")
bath:delete()
