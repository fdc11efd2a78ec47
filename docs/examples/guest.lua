-- For `decant load`: each client has a session of its own, watches it and stirs it.
-- Usage: decant load guest.lua PRESET --clients N
local session = decant.create{preset = assert(arg[1], "name a preset")}
local info = session:info()
local size = info.params.size or {info.params.radius or 0.6}
local width, depth = size[1], size[#size]
local middle = info.params.size and 0.5 or 0
local height = ({pbf = 0.1, spring = 0.05, pool = info.params.depth})[info.kind] or 0

session:subscribe()
local phase = math.random() * 2 * math.pi
for beat in decant.every(1 / 30) do
    local angle = phase + beat / 8
    session:post("pointer", {name = "finger", radius = 0.05 * width,
                             position = {width * (middle + 0.2 * math.cos(angle)), height,
                                         depth * (middle + 0.2 * math.sin(angle))}})
end
