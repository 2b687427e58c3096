using System.Text.Json;
using System.Text.Json.Nodes;
using Ninegrid;

// One line of a script, as a command or a query.
sealed class ScriptLine(string text)
{
    readonly JsonObject json = JsonNode.Parse(text)!.AsObject();

    public string Op => (string)json["op"]!;

    public ulong Id => (ulong)json["id"]!;

    public ulong Target => (ulong)json["target"]!;

    // What is too large is infinite.
    static float? Float(JsonNode? number) => number is null ? null : float.Parse(number.ToJsonString());

    float F(string key) => Float(json[key])!.Value;

    bool Has(string key) => json.ContainsKey(key);

    Place Place => (Has("gid") ? Place.InCell((uint)json["gid"]!) : Has("x") ? Place.At(F("x"), F("y")) : default)
        with { Z = Float(json["z"]) };

    Properties Properties => json.Aggregate(new Properties(), (it, pair) => (pair.Key, pair.Value) switch
    {
        ("view", JsonObject view) when view["cells"] is { } cells => it with { View = View.OfCells((uint)cells) },
        ("view", JsonObject view) => it with { View = View.OfRadius(Float(view["radius"])!.Value) },
        ("view", _) => it with { View = View.None },
        ("beacon", null) => it with { Beacon = Beacon.None },
        ("beacon", { } value) when value.GetValueKind() == JsonValueKind.String => it with { Beacon = Beacon.Everywhere },
        ("beacon", _) => it with { Beacon = Beacon.Within(F("beacon")) },
        ("space", { } value) => it with { Space = (uint)value },
        ("layers", { } value) => it with { Layers = (uint)value },
        ("sees", { } value) => it with { Sees = (uint)value },
        ("wakes", { } value) => it with { Wakes = (bool)value },
        ("moves", { } value) => it with { Moves = (bool)value },
        ("silent", { } value) => it with { Silent = (bool)value },
        ("beacons", { } value) => it with { Beacons = (bool)value },
        ("priority", { } value) => it with { Priority = (byte)value },
        ("limit", var value) => it with { Limit = (uint?)value },
        ("range", var value) => it with { Range = Float(value) },
        ("height", var value) => it with { Height = Float(value) },
        ("margin", var value) => it with { Margin = Float(value) },
        ("audience", var value) => it with { Audience = (ulong?)value },
        ("enter_budget", var value) => it with { EnterBudget = (uint?)value },
        ("move_budget", var value) => it with { MoveBudget = (uint?)value },
        _ => it,
    });

    Roles Role(string key, Roles role) => (bool?)json[key] ?? role != Roles.Scouts ? role : Roles.None;

    // Gives false if the line is not a command.
    public bool PushTo(Batch batch) => Op switch
    {
        "add" => batch.Add(Id, Place, Properties),
        _ when (bool?)json["jump"] == true => batch.Jump(Id, Place, Properties),
        "move" when Has("x") && !Has("z") => batch.Move(Id, F("x"), F("y")),
        "move" => batch.Move(Id, Place),
        "set" => batch.Set(Id, Place, Properties),
        "remove" => batch.Remove(Id, Place),
        "refresh" => batch.Refresh(Id),
        "follow" => batch.Follow(Id, Target),
        "unfollow" => batch.Unfollow(Id, Target),
        "join" => batch.Join(
            Id, (ulong)json["group"]!, Role("sees", Roles.Sees) | Role("seen", Roles.Seen) | Role("scouts", Roles.Scouts)),
        "part" => batch.Part(Id, (ulong)json["group"]!),
        "hide" => batch.Hide(Id, Target),
        "unhide" => batch.Unhide(Id, Target),
        "attach" => batch.Attach(Id, (ulong)json["parent"]!),
        "detach" => batch.Detach(Id),
        _ => null,
    } is not null;

    Query Shape => Op switch
    {
        "cell" => Query.Cell(Place),
        "nine_grid" => Query.NineGrid(Place),
        "circle" => Query.Circle(F("x"), F("y"), F("radius")),
        "rect" => Query.Rect(new(new(F("min_x"), F("min_y")), new(F("max_x"), F("max_y")))),
        "nearest" => Query.Nearest(F("x"), F("y"), (uint)json["count"]!, Float(json["radius"])),
        "cone" => Query.Cone(F("x"), F("y"), F("radius"), F("facing"), F("half_angle")),
        "capsule" => Query.Capsule(F("x"), F("y"), F("to_x"), F("to_y"), F("radius")),
        "visible_to" => Query.VisibleTo(Id),
        "watchers_of" => Query.WatchersOf(Id),
        _ => throw new($"unknown op {Op}"),
    };

    public Query Query => json.Aggregate(Shape, (it, pair) => pair.Key switch
    {
        "space" => it.InSpace((uint)pair.Value!),
        "layers" => it.OnLayers((uint)pair.Value!),
        "except" => it.Except((ulong)pair.Value!),
        "min_z" => it.MinZ(F("min_z")),
        "max_z" => it.MaxZ(F("max_z")),
        "z" => it.AtZ(F("z")),
        _ => it,
    });
}
