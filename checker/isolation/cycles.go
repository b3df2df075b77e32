package isolation

import (
	"cmp"
	"slices"
)

// pattern is a class of cycle: an edge of one kind, and a path back.
type pattern struct {
	name        string
	first, path kind
	// split forbids two rw edges in a row.
	split bool
}

// patterns is in order of severity, the worst first. All but G-single have their first edge among those of the
// path, so the graph's components decide in linear time whether there is such a cycle. A
// G-single cycle that its search misses is still found by the pattern after it.
var patterns = []pattern{
	{name: "G0", first: ww, path: ww},
	{name: "G1c", first: wr, path: ww | wr},
	{name: "G-single", first: rw, path: ww | wr},
	{name: "G-nonadjacent", first: rw, path: ww | wr | rw, split: true},
	{name: "G2-item", first: rw, path: ww | wr | rw},
}

const anyKind = ^kind(0)

// edgesInCycles returns the only edges of those kinds that a search for cycles needs.
func edgesInCycles(nodes int32, edges []edge, kinds kind) []edge {
	g := newGraph(nodes, edges, kinds, false, nil)
	inCycle := func(e *edge) bool { return e.kind&kinds != 0 && g.mayClose(e) }
	count := 0
	for i := range edges {
		if inCycle(&edges[i]) {
			count++
		}
	}
	cyclic := make([]edge, 0, count)
	for i := range edges {
		if inCycle(&edges[i]) {
			cyclic = append(cyclic, edges[i])
		}
	}
	return cyclic
}

// findCycles reports a shortest cycle of each class that the level forbids.
func (a *analysis) findCycles(cyclic []edge) {
	if len(cyclic) == 0 {
		return
	}
	forbidden := patterns
	if a.level == SnapshotIsolation {
		forbidden = patterns[:len(patterns)-1]
	}
	orders := []kind{0}
	if a.level == StrictSerializable {
		orders = []kind{0, process, process | realTime}
	}
	f := cycleFinder{
		nodes: a.nodes, all: newGraph(a.nodes, cyclic, ww|wr|process, false, nil),
		firstTxnAfter: firstTxnAfter(a.nodes, cyclic), shortest: map[string][]edge{},
	}
	for i, order := range orders {
		f.edges = cyclic
		if i < len(orders)-1 {
			f.edges = edgesInCycles(a.nodes, cyclic, ww|wr|rw|rwOnward|order)
		}
		for _, p := range forbidden {
			if len(f.edges) > 0 && !f.hasShort(p.name) {
				p.path |= order
				f.search(p)
			}
		}
	}
	for _, p := range patterns {
		for _, name := range f.examples(p.name) {
			a.reportCycles(name, f.shortest[name])
		}
	}
}

var suffixes = []string{"", "-process", "-realtime"}

type cycleFinder struct {
	nodes int32
	edges []edge
	// all holds the edges that may be stronger than a parallel one.
	all *graph
	// firstTxnAfter gives a transaction itself, and for a junction of rw edges the earliest that it leads to.
	firstTxnAfter []int32
	shortest      map[string][]edge
}

func firstTxnAfter(nodes int32, edges []edge) []int32 {
	first := make([]int32, nodes)
	for node := range nodes {
		first[node] = node
	}
	for _, e := range edges {
		if e.kind == rwOnward {
			first[e.from] = min(first[e.from], e.to)
		}
	}
	return first
}

// examples names the cycles of a class that are worth showing, shortest first. One that
// needs the order of processes or of real time counts only if it is shorter than those that do not.
func (f *cycleFinder) examples(class string) (names []string) {
	for _, suffix := range suffixes {
		cycle := f.shortest[class+suffix]
		if cycle != nil && (len(names) == 0 || len(cycle) < len(f.shortest[names[0]])) {
			names = slices.Insert(names, 0, class+suffix)
		}
	}
	return names
}

// hasShort reports whether a cycle of the class is known that is easy to read.
func (f *cycleFinder) hasShort(class string) bool {
	const easyToRead = 4
	names := f.examples(class)
	return len(names) > 0 && len(f.shortest[names[0]]) <= easyToRead
}

// search tries each edge that may begin such a cycle. Once it has spent a linear
// budget it keeps the shortest so far, so it begins with the edges that reach furthest back in the history.
func (f *cycleFinder) search(p pattern) {
	g := newGraph(f.nodes, f.edges, p.path|onward, p.split, nil)
	type candidate struct{ edge, reach int32 }
	var candidates []candidate
	for i := range f.edges {
		e := &f.edges[i]
		if e.kind == p.first && g.mayClose(e) {
			candidates = append(candidates, candidate{int32(i), f.firstTxnAfter[e.to] - e.from})
		}
	}
	slices.SortFunc(candidates, func(x, y candidate) int { return cmp.Compare(x.reach, y.reach) })
	budget := len(f.edges)/2 + 1_000_000
	for _, first := range candidates {
		path := g.cycleThrough(&f.edges[first.edge])
		if path != nil {
			cycle := joinProcessEdges(simplify(joinEdges(path)))
			f.keep(f.strengthen(cycle))
		}
		if g.work > budget || len(f.shortest[p.name]) == 2 {
			return
		}
	}
}

func (f *cycleFinder) keep(cycle []edge) {
	name := classify(cycle)
	if f.shortest[name] == nil || len(cycle) < len(f.shortest[name]) {
		f.shortest[name] = cycle
	}
}

// strengthen takes the strongest of parallel edges, so that one cycle has one name, and the most severe.
func (f *cycleFinder) strengthen(cycle []edge) []edge {
	for i, e := range cycle {
		for _, in := range f.all.into(e.to) {
			if in.node == e.from && f.all.edges[in.edge].kind < cycle[i].kind {
				cycle[i] = f.all.edges[in.edge]
			}
		}
	}
	return cycle
}

// joinEdges turns each way through junctions into one edge between transactions.
func joinEdges(path []edge) []edge {
	begin := slices.IndexFunc(path, func(e edge) bool { return e.kind&onward == 0 })
	var cycle []edge
	for _, e := range slices.Concat(path[begin:], path[:begin]) {
		if e.kind&onward == 0 {
			cycle = append(cycle, e)
			continue
		}
		last := &cycle[len(cycle)-1]
		last.to = e.to
		last.after = e.after
		last.choice = e.choice
	}
	return cycle
}

// joinProcessEdges passes over the transactions that a process merely ran in between.
func joinProcessEdges(cycle []edge) []edge {
	joined := cycle[:1]
	for _, e := range cycle[1:] {
		last := &joined[len(joined)-1]
		if e.kind == process && last.kind == process {
			last.to = e.to
		} else {
			joined = append(joined, e)
		}
	}
	return joined
}

// simplify cuts a cycle of a split graph, which may pass a transaction twice, down to one that does not.
// Of the two loops that meet there, at least one has no two rw edges in a row.
func simplify(cycle []edge) []edge {
	places := map[int32]int{}
	for i, e := range cycle {
		first, twice := places[e.from]
		if !twice {
			places[e.from] = i
			continue
		}
		if !hasAdjacentRW(cycle[first:i]) {
			return cycle[first:i]
		}
		return simplify(slices.Concat(cycle[:first], cycle[i:]))
	}
	return cycle
}

func hasAdjacentRW(cycle []edge) bool {
	for i, e := range cycle {
		if e.kind == rw && cycle[(i+1)%len(cycle)].kind == rw {
			return true
		}
	}
	return false
}

// classify gives Elle's name for a cycle.
func classify(cycle []edge) string {
	counts := map[kind]int{}
	for _, e := range cycle {
		counts[e.kind]++
	}
	var class string
	switch {
	case counts[rw] == 0 && counts[wr] == 0:
		class = "G0"
	case counts[rw] == 0:
		class = "G1c"
	case counts[rw] == 1:
		class = "G-single"
	case !hasAdjacentRW(cycle):
		class = "G-nonadjacent"
	default:
		class = "G2-item"
	}
	if counts[realTime] > 0 {
		return class + "-realtime"
	}
	if counts[process] > 0 {
		return class + "-process"
	}
	return class
}
