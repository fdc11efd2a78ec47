-- Throws a furry ball across the room without ruffling it.
local ball = decant.create("thrown", {preset = "fur", params = {guides = 128}})

local function width()
    local position = ball:field("position")
    return position:max(1) - position:min(1)
end

ball:wait(60)
local before = width()
ball:move{position = {5, 0, 0}, teleport = true}
ball:wait(3)
assert(math.abs(ball:field("position"):mean(1) - 5) < 0.01, "it did not arrive")
assert(math.abs(width() - before) < 0.005, "it was ruffled")
ball:delete()
