-- Swatches three shades at once, with a finger each.
local card = decant.create("swatches", {preset = "foundation", paused = true})
local blobs = card:info().params.blobs
local before = card:field("alpha"):sum()

for step = 0, 45 do
    for n, blob in ipairs(blobs) do
        card:post("pointer", {name = "finger" .. n, radius = 0.01, at = 30 + step,
                              position = {blob.center[1] - 0.01 + 0.0035 * step, 0, blob.center[2]}})
    end
end
card:resume()
card:wait(90)

local spread = card:field("alpha"):sum() / before
print(("the cream covers %.1f times as much"):format(spread))
assert(spread > 1.5)
card:delete()
