package atenbind

import (
	"math"
	"sync/atomic"
)

// An owner frees its handle once it is closed and no call uses it any more.
type owner struct {
	// The number of calls that use the handle, plus closedBit.
	users  atomic.Int64
	handle uintptr
	cell   *cell
	// Why there is no handle, in a tensor that a method could not make.
	failure *error
}

const closedBit = math.MinInt64

func (self *owner) acquire() bool {
	for {
		users := self.users.Load()
		if users < 0 || self.handle == 0 {
			return false
		}
		if self.users.CompareAndSwap(users, users+1) {
			return true
		}
	}
}

func (self *owner) release() {
	if self.users.Add(-1) == closedBit {
		self.cell.recycle()
	}
}

func (self *owner) close() {
	for {
		users := self.users.Load()
		if users < 0 || self.handle == 0 {
			return
		}
		if self.users.CompareAndSwap(users, users|closedBit) {
			if users == 0 {
				self.cell.recycle()
			}
			return
		}
	}
}

func (self *owner) address() uintptr {
	if self.users.Load() < 0 {
		return 0
	}
	return self.handle
}
