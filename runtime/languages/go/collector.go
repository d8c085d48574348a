package atenbind

// void atenbindCollect(void *context);
import "C"

import (
	"atenbind/raw"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// A cell holds a handle and has the finaliser. Setting one costs about as much as a small operator, so closed cells
// are used again with theirs still set.
type cell struct {
	// The owner, unless it is closed, and each call that uses the handle.
	users  atomic.Int64
	handle uintptr
	free   func(uintptr)
	// Why there is no handle, in a tensor that a method could not make. Such a cell is never used again.
	failure error
}

var spareCells = sync.Pool{New: func() any {
	fresh := new(cell)
	runtime.SetFinalizer(fresh, (*cell).empty)
	return fresh
}}

func (self *cell) empty() {
	if self.handle != 0 {
		self.free(self.handle)
		self.handle = 0
	}
}

func (self *cell) release() {
	if self.users.Add(-1) == 0 {
		self.recycle()
	}
}

// Apart, so that release is small enough to be inlined.
//
//go:noinline
func (self *cell) recycle() {
	self.empty()
	spareCells.Put(self)
}

func newCell() *cell { return spareCells.Get().(*cell) }

// A call with this one result writes it straight into the cell. A variable of its own would be a second allocation.
func (self *cell) tensorRoom() *raw.Tensor { return (*raw.Tensor)(&self.handle) }

// open reports whether the cell has been given a handle, and if so readies it for an owner. allocated is
// raw.AllocatedBytes.
func (self *cell) open(allocated uint64, free func(uintptr)) bool {
	if self.handle == 0 {
		spareCells.Put(self)
		return false
	}
	self.free = free
	self.users.Store(1)
	if allocated > collectAbove.Load() {
		collectOverLimit()
	}
	return true
}

// Go's collector cannot be told of memory outside its heap. So a collection is forced when the library's memory has
// doubled since the last one, and grown by this much more.
const leastGrowth = 128 << 20

var (
	// What libtorch itself takes.
	bytesAtStart = raw.AllocatedBytes(1)
	collectAbove atomic.Uint64
	pacing       sync.Mutex
)

func setLimit() {
	surviving := raw.AllocatedBytes(1)
	limit := surviving + leastGrowth
	if surviving > bytesAtStart {
		limit += surviving - bytesAtStart
	}
	collectAbove.Store(limit)
}

func collectOverLimit() {
	pacing.Lock()
	defer pacing.Unlock()
	if raw.AllocatedBytes(0) > collectAbove.Load() {
		Collect()
	}
}

// Collect frees every handle that can no longer be reached, and returns when that is done.
func Collect() {
	// malloc keeps freed memory for the thread that took it. Waking on another one would leave all of that unused.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	runtime.GC()
	// Finalisers run in batches, in no order within one. The first marker may share a batch with ours; the second cannot.
	awaitMarker()
	awaitMarker()
	setLimit()
}

func awaitMarker() {
	done := make(chan struct{})
	runtime.SetFinalizer(new(cell), func(*cell) { close(done) })
	runtime.GC()
	// One goroutine runs all finalisers, and it may be blocked in someone else's, or be this one.
	timeout := time.NewTimer(time.Second)
	defer timeout.Stop()
	select {
	case <-done:
	case <-timeout.C:
	}
}

//export atenbindCollect
func atenbindCollect(unsafe.Pointer) { Collect() }

func collectWhenDeviceIsFull() {
	raw.ErrorFree(raw.AddOomHook(C.atenbindCollect, nil))
}
