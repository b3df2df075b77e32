package library

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"syscall"

	"github.com/faultline/faultline/impl/node"
)

// Map is a durable ordered map, like a bucket of an embedded database, for a library's log, votes or snapshots.
// Each call that writes is atomic, blocks for one Sync and shows only after it, so a crash can fall between any two.
// Values are stored as JSON, and are shared: change none that was put or got. Several goroutines may call a Map at once.
type Map[K cmp.Ordered, V any] struct {
	host     *Host
	table    node.Table
	fallible bool

	mutex sync.Mutex
	// The table holds one change under each number below written. Those that wait for their sync are also in unsynced.
	written  uint64
	unsynced []change[K, V]
	items    []item[K, V]
}

type item[K cmp.Ordered, V any] struct {
	Key   K
	Value V
}

type change[K cmp.Ordered, V any] struct {
	Put    []item[K, V] `json:",omitempty"`
	Delete *[2]K        `json:",omitempty"`
}

// OpenMap returns the map that the table holds. Open each table only once in a life, and use it for nothing else.
// It panics if JSON would lose a part of V, such as an unexported field.
func OpenMap[K cmp.Ordered, V any](h *Host, table node.Table) *Map[K, V] {
	lost := lostPart(reflect.TypeFor[V](), map[reflect.Type]bool{})
	if lost != "" {
		panic(fmt.Sprintf("table %d stores JSON, which would lose %s; store the value's encoding as []byte", table, lost))
	}
	m := &Map[K, V]{host: h, table: table}
	for stored := range h.List(table) {
		var c change[K, V]
		err := json.Unmarshal(stored, &c)
		if err != nil {
			panic(fmt.Sprintf("table %d holds no %T: %v", table, m, err))
		}
		m.apply(c)
		m.written++
	}
	return m
}

// Fallible lets the fault nemesis.FailWrites make the map's writes fail, and returns the map. Call it before any
// other method, and only where the library claims to survive such errors.
func (m *Map[K, V]) Fallible() *Map[K, V] {
	m.fallible = true
	return m
}

// Get returns the key's value, or the zero value.
func (m *Map[K, V]) Get(key K) V {
	value, _ := m.Lookup(key)
	return value
}

// Lookup returns the key's value, and whether it has one.
func (m *Map[K, V]) Lookup(key K) (value V, found bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	i, found := m.find(key)
	if found {
		value = m.items[i].Value
	}
	return value, found
}

// First returns the least key, or the zero key if the map is empty.
func (m *Map[K, V]) First() (key K) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if len(m.items) > 0 {
		key = m.items[0].Key
	}
	return key
}

// Last returns the greatest key, or the zero key if the map is empty.
func (m *Map[K, V]) Last() (key K) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if len(m.items) > 0 {
		key = m.items[len(m.items)-1].Key
	}
	return key
}

// Put stores one value. It fails if that cannot be encoded, or see Fallible.
func (m *Map[K, V]) Put(key K, value V) error {
	return m.commit(change[K, V]{Put: []item[K, V]{{key, value}}})
}

// PutAll stores each value under its key, all or none.
func (m *Map[K, V]) PutAll(values []V, keyOf func(V) K) error {
	items := make([]item[K, V], len(values))
	for i, value := range values {
		items[i] = item[K, V]{keyOf(value), value}
	}
	return m.commit(change[K, V]{Put: items})
}

// DeleteRange deletes the keys from first to last, both included.
func (m *Map[K, V]) DeleteRange(first, last K) error {
	return m.commit(change[K, V]{Delete: &[2]K{first, last}})
}

// commit applies changes in the order of the disk, whichever of their callers wakes first.
func (m *Map[K, V]) commit(c change[K, V]) error {
	if m.fallible && m.host.writesFail.Load() {
		return syscall.ENOSPC
	}
	encoded, err := c.encode()
	if err != nil {
		return fmt.Errorf("cannot store a value in table %d: %w", m.table, err)
	}
	m.mutex.Lock()
	number := m.written
	m.written++
	m.unsynced = append(m.unsynced, c)
	m.host.Do(func(out *node.Effects) { out.WriteAsync(m.table.Key(number), encoded) })
	m.mutex.Unlock()

	m.host.Sync()

	m.mutex.Lock()
	defer m.mutex.Unlock()
	for m.written-uint64(len(m.unsynced)) <= number {
		m.apply(m.unsynced[0])
		m.unsynced = m.unsynced[1:]
	}
	return nil
}

func (m *Map[K, V]) apply(c change[K, V]) {
	if c.Delete != nil {
		from, _ := m.find(c.Delete[0])
		to, found := m.find(c.Delete[1])
		if found {
			to++
		}
		m.items = slices.Delete(m.items, from, max(from, to))
	}
	for _, put := range c.Put {
		i, found := m.find(put.Key)
		if found {
			m.items[i] = put
		} else {
			m.items = slices.Insert(m.items, i, put)
		}
	}
}

func (m *Map[K, V]) find(key K) (int, bool) {
	return slices.BinarySearchFunc(m.items, key, func(it item[K, V], key K) int { return cmp.Compare(it.Key, key) })
}
