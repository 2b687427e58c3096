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

    uint OrZero(string key) => (uint?)json[key] ?? 0;

    uint Room(int index) => (uint)json["rooms"]![index]!;

    bool Has(string key) => json.ContainsKey(key);

    Place Place => (Has("gid") ? Place.InCell((uint)json["gid"]!) : Has("x") ? Place.At(F("x"), F("y")) : default)
        with { Z = Float(json["z"]) };

    // Finds each property by its key's name, so that it needs no list of them.
    Properties Properties
    {
        get
        {
            object boxed = new Properties();
            foreach (var property in typeof(Properties).GetProperties())
            {
                var key = JsonNamingPolicy.SnakeCaseLower.ConvertName(property.Name);
                if (Has(key)) property.SetValue(boxed, Read(json[key], property.PropertyType));
            }
            return (Properties)boxed;
        }
    }

    static object? Read(JsonNode? value, Type type) => value switch
    {
        null => null,
        JsonObject view when view["cells"] is { } cells => View.OfCells((uint)cells),
        JsonObject view => View.OfRadius(Float(view["radius"])!.Value),
        _ when type == typeof(View) => View.None,
        _ when type == typeof(Beacon) =>
            value.GetValueKind() == JsonValueKind.String ? Beacon.Everywhere : Beacon.Within(Float(value)!.Value),
        _ when value.ToString() == "forever" => Ninegrid.Properties.Forever,
        _ when type.IsAssignableFrom(typeof(float)) => Float(value),
        _ => value.Deserialize(type),
    };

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
        "attach" when (bool?)json["carried"] == true => batch.AttachCarried(Id, (ulong)json["parent"]!),
        "attach" => batch.Attach(Id, (ulong)json["parent"]!),
        "detach" => batch.Detach(Id),
        "touch" => batch.Touch(Id, (uint)json["fields"]!),
        "resend" => batch.Resend(Id, Target, OrZero("fields")),
        "signal" when Has("id") => batch.Signal((ulong)json["tag"]!, Id, Float(json["radius"])),
        "signal" => batch.SignalAt((ulong)json["tag"]!, OrZero("space"), Place, F("radius")),
        "link_rooms" => batch.LinkRooms(OrZero("space"), Room(0), Room(1)),
        "unlink_rooms" => batch.UnlinkRooms(OrZero("space"), Room(0), Room(1)),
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
        "room" => it.InRoom((uint)pair.Value!),
        "layers" => it.OnLayers((uint)pair.Value!),
        "except" => it.Except((ulong)pair.Value!),
        "min_z" => it.MinZ(F("min_z")),
        "max_z" => it.MaxZ(F("max_z")),
        "z" => it.AtZ(F("z")),
        _ => it,
    });
}
