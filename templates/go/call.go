package atenbind

// #include <stdlib.h>
import "C"

import (
	"atenbind/raw"
	"strings"
	"unsafe"
)

// A call holds what C borrows for as long as it runs, and the first fault among its arguments.
type call struct {
	operator string
	refusal  error
	failure  raw.Error
	count    int
	first    [4]*owner
	rest     []*owner
	cTexts   []*byte
}

func (self *call) refuse(kind ErrorKind, format string, values ...any) {
	if self.refusal == nil {
		self.refusal = newError(kind, self.operator, format, values...)
	}
}

// hold keeps the handle from being freed until the call finishes, whichever goroutine closes it meanwhile.
func (self *call) hold(argument string, held *owner) uintptr {
	if !held.acquire() {
		if held.failure != nil && self.refusal == nil {
			self.refusal = *held.failure
		}
		self.refuse(ErrorKindValue, "argument '%s' is closed", argument)
		return 0
	}
	if self.count < len(self.first) {
		self.first[self.count] = held
		self.count++
	} else {
		self.rest = append(self.rest, held)
	}
	return held.handle
}

func (self *call) text(argument, text string) *byte {
	if strings.IndexByte(text, 0) >= 0 {
		self.refuse(ErrorKindValue, "argument '%s' holds a NUL", argument)
	}
	return &append([]byte(text), 0)[0]
}

func (self *call) optionalText(argument string, text *string) *byte {
	if text == nil {
		return nil
	}
	return self.text(argument, *text)
}

// In C's memory, since cgo forbids passing a list of Go pointers.
func (self *call) texts(argument string, texts []string) []*byte {
	copies := mapList(texts, func(text string) *byte {
		self.text(argument, text)
		return (*byte)(unsafe.Pointer(C.CString(text)))
	})
	self.cTexts = append(self.cTexts, copies...)
	return copies
}

func (self *call) finish() error {
	for _, held := range self.first[:self.count] {
		held.release()
	}
	for _, held := range self.rest {
		held.release()
	}
	for _, text := range self.cTexts {
		C.free(unsafe.Pointer(text))
	}
	if self.failure != 0 {
		return takeError(self.failure)
	}
	return self.refusal
}

// run is a whole call, for the functions that are written by hand.
func (self *call) run(function func() raw.Error) error {
	if self.refusal == nil {
		self.failure = function()
	}
	return self.finish()
}
