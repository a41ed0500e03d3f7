// SPDX-License-Identifier: GPL-2.0

// Goroutines that allocate, so that the runtime preempts them by signal and
// walks their stacks. It follows harness.c's WORKLOAD_HOLD.
package main

import (
	"fmt"
	"os"
	"runtime"
)

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

func (t *tree) size() int {
	if t == nil {
		return 0
	}
	return 1 + t.left.size() + t.right.size()
}

// The runtime turns a fault into a panic only if it knows the PC.
func survivesNil() (recovered bool) {
	defer func() { recovered = recover() != nil }()
	var t *tree
	return t.left != nil
}

func round() {
	const workers, depth = 4, 14
	sizes := make(chan int)
	for i := 0; i < workers; i++ {
		go func() { sizes <- grow(depth).size() }()
	}
	runtime.GC()
	for i := 0; i < workers; i++ {
		if <-sizes != 1<<depth-1 || !survivesNil() {
			panic("wrong result")
		}
	}
}

func main() {
	if hold := os.Getenv("WORKLOAD_HOLD"); hold != "" {
		for err := os.WriteFile(hold, nil, 0o644); err == nil; _, err = os.Stat(hold) {
			round()
		}
	}
	for i := 0; i < 4; i++ {
		round()
	}
	fmt.Println("done")
}
