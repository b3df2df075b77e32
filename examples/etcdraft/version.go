//go:build !oldraft

package main

import (
	"cmp"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

// Since v3.7.0 messages and their fields are pointers. ref and from make a field of a value and of a pointer; val and addr go back.
type message = *pb.Message

func ref[T any](value T) *T                        { return &value }
func from[T any](pointer *T) *T                    { return pointer }
func val[T any](field *T) T                        { return *cmp.Or(field, new(T)) }
func addr[T any](field *T) *T                      { return field }
func setStepDownOnRemoval(c *raft.Config, on bool) { c.StepDownOnRemoval = on }
func (r *replica) tick()                           { r.raft.Tick() }
func encode(m message) ([]byte, error)             { return proto.Marshal(m) }

func decode[T any](b []byte) (*T, error) {
	m := new(T)
	return m, proto.Unmarshal(b, any(m).(proto.Message))
}
