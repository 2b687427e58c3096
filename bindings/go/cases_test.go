package ninegrid_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	ng "ninegrid"
)

func TestEveryScriptGivesItsOutput(t *testing.T) {
	scripts := must(filepath.Glob("../../tests/cases/*/*.jsonl"))
	if len(scripts) == 0 {
		t.Fatal("no scripts")
	}
	for _, script := range scripts {
		stem := strings.TrimSuffix(script, ".jsonl")
		for kind, start := range starts {
			t.Run(filepath.Base(stem)+"/"+kind, func(t *testing.T) {
				p := player{engine: must(start(must(ng.LoadConfig(stem + ".toml"))))}
				defer p.engine.Close()
				for i, op := range parse(must(os.ReadFile(script))) {
					p.play(i+1, op)
				}
				p.flush()
				equal(t, parse(p.output.Bytes()), parse(must(os.ReadFile(stem+".expected"))))
			})
		}
	}
}

// One line of a script or of its output.
type object map[string]any

func parse(text []byte) (lines []object) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	for {
		var line object
		if err := decoder.Decode(&line); err == io.EOF {
			return lines
		} else if err != nil {
			panic(err)
		}
		delete(line, "message")
		// 52.0 is 52.
		for _, key := range []string{"x", "y", "z"} {
			if line.has(key) {
				line[key] = line.float(key)
			}
		}
		lines = append(lines, line)
	}
}

func (o object) has(key string) bool { return o[key] != nil }

func (o object) u64(key string) uint64 {
	return must(strconv.ParseUint(string(o[key].(json.Number)), 10, 64))
}

func (o object) u32(key string) uint32 { return uint32(o.u64(key)) }

func (o object) u32OrZero(key string) uint32 {
	if !o.has(key) {
		return 0
	}
	return o.u32(key)
}

func (o object) room(index int) uint32 { return object{"room": o["rooms"].([]any)[index]}.u32("room") }

func (o object) flag(key string, otherwise bool) bool {
	return o[key] == true || o[key] == nil && otherwise
}

// What is too large is infinite.
func (o object) float(key string) float32 {
	if known, ok := o[key].(float32); ok {
		return known
	}
	number, _ := strconv.ParseFloat(string(o[key].(json.Number)), 32)
	return float32(number)
}

func (o object) place() (place ng.Place) {
	if o.has("gid") {
		place = ng.InCell(o.u32("gid"))
	} else if o.has("x") {
		place = ng.At(o.float("x"), o.float("y"))
	}
	if o.has("z") {
		place = place.WithZ(o.float("z"))
	}
	return place
}

func (o object) view(key string) ng.View {
	switch view, _ := o[key].(map[string]any); {
	case object(view).has("cells"):
		return ng.Cells(object(view).u32("cells"))
	case object(view).has("radius"):
		return ng.Radius(object(view).float("radius"))
	}
	return ng.View{}
}

func (o object) beacon(key string) ng.Beacon {
	switch o[key] {
	case nil:
		return ng.Beacon{}
	case "world":
		return ng.Everywhere()
	}
	return ng.Within(o.float(key))
}

// with calls a setter if the key has a value.
func with[T, V any](o object, key string, to *T, set func(T, V) T, read func(string) V) {
	if o.has(key) {
		*to = set(*to, read(key))
	}
}

// properties finds each setter by its key's name, so that it needs no list of them.
func (o object) properties() ng.Properties {
	p := reflect.ValueOf(ng.Properties{})
	for key, value := range o {
		name := ""
		for _, word := range strings.Split(key, "_") {
			name += strings.ToUpper(word[:1]) + word[1:]
		}
		if without := p.MethodByName("Without" + name); without.IsValid() && value == nil {
			p = without.Call(nil)[0]
		} else if set := p.MethodByName("With" + name); set.IsValid() {
			p = set.Call([]reflect.Value{o.as(key, set.Type().In(0))})[0]
		}
	}
	return p.Interface().(ng.Properties)
}

func (o object) as(key string, kind reflect.Type) reflect.Value {
	var value any
	switch reflect.Zero(kind).Interface().(type) {
	case ng.View:
		value = o.view(key)
	case ng.Beacon:
		value = o.beacon(key)
	case ng.Linger:
		if value = ng.Forever; o[key] != "forever" {
			value = o.u64(key)
		}
	case bool:
		value = o[key]
	case float32:
		value = o.float(key)
	default:
		value = o.u64(key)
	}
	return reflect.ValueOf(value).Convert(kind)
}

func (o object) roles() (roles ng.Roles) {
	for key, role := range map[string]ng.Roles{"sees": ng.Sees, "seen": ng.Seen, "scouts": ng.Scouts} {
		if o.flag(key, role != ng.Scouts) {
			roles |= role
		}
	}
	return roles
}

// pushTo reports whether the line is a command.
func (o object) pushTo(batch *ng.Batch) bool {
	switch op := o["op"]; {
	case op == "add":
		batch.Add(o.u64("id"), o.place(), o.properties())
	case o.flag("jump", false):
		batch.Jump(o.u64("id"), o.place(), o.properties())
	case op == "move" && o.has("x") && !o.has("z"):
		batch.Move(o.u64("id"), o.float("x"), o.float("y"))
	case op == "move":
		batch.MoveTo(o.u64("id"), o.place())
	case op == "set":
		batch.SetAt(o.u64("id"), o.place(), o.properties())
	case op == "remove":
		batch.RemoveAt(o.u64("id"), o.place())
	case op == "refresh":
		batch.Refresh(o.u64("id"))
	case op == "follow":
		batch.Follow(o.u64("id"), o.u64("target"))
	case op == "unfollow":
		batch.Unfollow(o.u64("id"), o.u64("target"))
	case op == "join":
		batch.Join(o.u64("id"), o.u64("group"), o.roles())
	case op == "part":
		batch.Part(o.u64("id"), o.u64("group"))
	case op == "hide":
		batch.Hide(o.u64("id"), o.u64("target"))
	case op == "unhide":
		batch.Unhide(o.u64("id"), o.u64("target"))
	case op == "attach" && o.flag("carried", false):
		batch.AttachCarried(o.u64("id"), o.u64("parent"))
	case op == "attach":
		batch.Attach(o.u64("id"), o.u64("parent"))
	case op == "detach":
		batch.Detach(o.u64("id"))
	case op == "touch":
		batch.Touch(o.u64("id"), o.u32("fields"))
	case op == "resend":
		batch.Resend(o.u64("id"), o.u64("target"), o.u32OrZero("fields"))
	case op == "signal" && !o.has("id"):
		batch.SignalAt(o.u64("tag"), o.u32OrZero("space"), o.place(), o.float("radius"))
	case op == "signal" && o.has("radius"):
		batch.SignalWithin(o.u64("tag"), o.u64("id"), o.float("radius"))
	case op == "signal":
		batch.Signal(o.u64("tag"), o.u64("id"))
	case op == "link_rooms":
		batch.LinkRooms(o.u32OrZero("space"), o.room(0), o.room(1))
	case op == "unlink_rooms":
		batch.UnlinkRooms(o.u32OrZero("space"), o.room(0), o.room(1))
	default:
		return false
	}
	return true
}

func (o object) query() (q ng.Query) {
	f := o.float
	switch op := o["op"]; {
	case op == "cell":
		q = ng.Cell(o.place())
	case op == "nine_grid":
		q = ng.NineGrid(o.place())
	case op == "circle":
		q = ng.Circle(f("x"), f("y"), f("radius"))
	case op == "rect":
		q = ng.Rect(ng.Bounds{Min: ng.Position{X: f("min_x"), Y: f("min_y")}, Max: ng.Position{X: f("max_x"), Y: f("max_y")}})
	case op == "nearest" && o.has("radius"):
		q = ng.NearestWithin(f("x"), f("y"), o.u32("count"), f("radius"))
	case op == "nearest":
		q = ng.Nearest(f("x"), f("y"), o.u32("count"))
	case op == "cone":
		q = ng.Cone(f("x"), f("y"), f("radius"), f("facing"), f("half_angle"))
	case op == "capsule":
		q = ng.Capsule(f("x"), f("y"), f("to_x"), f("to_y"), f("radius"))
	case op == "visible_to":
		q = ng.VisibleTo(o.u64("id"))
	case op == "watchers_of":
		q = ng.WatchersOf(o.u64("id"))
	default:
		panic(o)
	}
	with(o, "space", &q, ng.Query.InSpace, o.u32)
	with(o, "room", &q, ng.Query.InRoom, o.u32)
	with(o, "layers", &q, ng.Query.OnLayers, o.u32)
	with(o, "except", &q, ng.Query.Except, o.u64)
	with(o, "min_z", &q, ng.Query.MinZ, f)
	with(o, "max_z", &q, ng.Query.MaxZ, f)
	with(o, "z", &q, ng.Query.AtZ, f)
	return q
}

type player struct {
	engine *ng.Engine
	batch  ng.Batch
	// Of the batch's commands.
	lines  []int
	output bytes.Buffer
}

// print leaves out what is empty, false or, for a height, 0.
func (p *player) print(line object) {
	for key, value := range line {
		if v := reflect.ValueOf(value); v.Kind() == reflect.Slice && v.Len() == 0 && key != "found" ||
			(key == "reset" || key == "z") && v.IsZero() {
			delete(line, key)
		}
	}
	p.output.Write(must(json.Marshal(line)))
}

func (p *player) printRejected(all []ng.Rejected) {
	for _, it := range all {
		p.print(object{"line": p.lines[it.Index], "rejected": it.Err.Code.Error()})
	}
	p.lines = nil
}

func (p *player) flush() { p.printRejected(must(p.engine.Apply(&p.batch))) }

func (p *player) play(line int, o object) {
	if o.pushTo(&p.batch) {
		p.lines = append(p.lines, line)
		return
	}
	if o["op"] == "tick" {
		p.tick()
		return
	}
	p.flush()
	answer, err := p.ask(o)
	if failure := new(ng.Error); errors.As(err, &failure) {
		answer = object{"rejected": failure.Code.Error()}
	}
	answer["line"] = line
	p.print(answer)
}

func (p *player) ask(o object) (object, error) {
	if o["op"] == "get" {
		it, err := p.engine.Get(o.u64("id"))
		return object{"x": it.Position.X, "y": it.Position.Y, "z": it.Z, "gid": it.Gid}, err
	}
	if o["op"] == "why" {
		why, err := p.engine.Why(o.u64("id"), o.u64("target"))
		return object{"sees": why.Sees, "because": why.Because}, err
	}
	answer, err := p.engine.Query(o.query())
	if o["op"] != "nearest" {
		slices.Sort(answer.IDs)
	}
	return object{"found": append([]uint64{}, answer.IDs...)}, err
}

// touches pairs each touched target with its fields, by rising id.
func touches(change ng.Change) (pairs [][]uint64) {
	for i, id := range change.Touched() {
		pairs = append(pairs, []uint64{id, uint64(change.TouchedFields()[i])})
	}
	slices.SortFunc(pairs, slices.Compare)
	return pairs
}

func (p *player) tick() {
	tick := must(p.engine.Tick(&p.batch))
	defer tick.Close()
	p.printRejected(tick.Rejected)
	var watchers []uint64
	for change := range tick.Changes() {
		watchers = append(watchers, change.Watcher())
	}
	for _, watcher := range sorted(watchers) {
		it, _ := tick.ChangeFor(watcher)
		p.print(object{
			"tick": tick.Number, "watcher": watcher, "reset": it.IsReset(), "leave": sorted(it.Left()),
			"enter": sorted(it.Entered()), "moved": sorted(it.Moved()), "jumped": sorted(it.Jumped()),
			"touched": touches(it), "signals": it.Signals(),
			"cells_left": sorted(it.CellsLeft()), "cells_entered": sorted(it.CellsEntered()),
		})
	}
	if len(tick.Unwatched)+len(tick.Watched) > 0 {
		p.print(object{"tick": tick.Number, "unwatched": sorted(tick.Unwatched), "watched": sorted(tick.Watched)})
	}
}
