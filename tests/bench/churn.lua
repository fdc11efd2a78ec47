-- For tests/bench/soak.py: makes sessions of every kind, disturbs them, and deletes them again.
local scenes = {
    {preset = "dam-break", params = {spacing = 0.08}},
    {preset = "cocktail"},
    {preset = "bath", params = {grid = {64, 48}}},
    {preset = "three-colours", params = {grid = {96, 96}}},
    {preset = "fur", params = {guides = 64}},
}
while true do
    local session = decant.create(scenes[math.random(#scenes)])
    local visitors = {}
    for visitor = 1, math.random(6) do
        visitors[visitor] = decant.open(session.name)
        visitors[visitor]:subscribe{rate = 15 << math.random(0, 2), window = 24}
    end
    session:subscribe()
    for _ in decant.every(1 / 20, math.random(60)) do
        session:pointer{name = "finger", radius = 0.01,
                        position = {0.1 * math.random(), 0.02, 0.1 * math.random()}}
        if #visitors > 0 and math.random() < 0.1 then
            table.remove(visitors):close()
        end
        if math.random() < 0.02 then
            session:reset()
        end
    end
    local kind = session:info().kind
    session:field((kind == "pbf" or kind == "strands") and "position" or "height")
    for _, visitor in ipairs(visitors) do
        visitor:close()
    end
    session:delete()
end
