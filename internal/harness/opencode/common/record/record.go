// Package record holds the values that both versions of OpenCode write alike,
// in their events and in their database.
package record

import (
	"hash/crc32"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonscan"
)

// Millis is OpenCode's form of a time: Unix milliseconds. Zero means none.
type Millis int64

// Time returns the zero time for none, and for one that is damaged.
func (ms Millis) Time() time.Time {
	return harness.PlausibleTime(time.UnixMilli(int64(ms)))
}

// Latest returns the latest of some times. One that is damaged does not hide the others.
func Latest(times ...Millis) (latest Millis) {
	for _, ms := range times {
		if ms > latest && !ms.Time().IsZero() {
			latest = ms
		}
	}
	return latest
}

// ScanTimes reads the times of a message.
func ScanTimes(s *jsonscan.Scanner) (created, completed Millis) {
	for key := range s.Members() {
		switch string(key) {
		case "created":
			created = Millis(s.Number())
		case "completed":
			completed = Millis(s.Number())
		}
	}
	return created, completed
}

// Ref names a session.
func Ref(sessionID string) harness.Ref { return harness.Ref{Key: sessionID, ID: sessionID} }

// IsStop reports whether an error's message is that with which plugin/guard.ts ends a turn, in place of a model call.
func IsStop(message string) bool { return strings.HasPrefix(message, "covey") }

// Checksum extends a checksum by some texts.
func Checksum[T string | []byte](sum uint32, texts ...T) uint32 {
	for _, text := range texts {
		sum = crc32.Update(sum, crc32.IEEETable, []byte(text))
		sum = crc32.Update(sum, crc32.IEEETable, separator)
	}
	return sum
}

var separator = []byte{0}
