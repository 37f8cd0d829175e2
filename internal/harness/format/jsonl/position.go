package jsonl

import (
	"encoding/json"
	"hash/crc32"
)

// position is how far a file has been read, and how to know the file again.
type position struct {
	Cursor cursor `json:"at"`
	// Ended says that nothing more could be read when the file had this stamp.
	Ended    bool   `json:"ended,omitempty"`
	Stamp    stamp  `json:"file"`
	Checksum uint32 `json:"sum"`
	Parser   Parser `json:"fold"`
}

// cursor is a place in a file's text, once that is decoded.
type cursor struct {
	Offset int64 `json:"offset"`
	// Lines counts the line ends before Offset.
	Lines int `json:"lines"`
	// AfterCR says that a line feed here ends no further line.
	AfterCR bool `json:"cr,omitempty"`
	// Skipping says that Offset is within a line that is too long.
	Skipping bool `json:"skipping,omitempty"`
}

// resume returns the position to go on from, or else false and the start.
func resume(f *file, from []byte, newParser func() Parser) (position, bool) {
	at := position{Parser: newParser()}
	if len(from) == 0 {
		return at, false
	}
	if json.Unmarshal(from, &at) != nil || at.Parser == nil || !f.continues(at) {
		return position{Parser: newParser()}, false
	}
	return at, true
}

// continues reports whether the file has only grown since a position was taken.
// It misses an edit that keeps its length, far from both ends of what was read,
// in a file that has also grown.
func (f *file) continues(at position) bool {
	was, is := at.Stamp, f.stamp
	edited := is.Size == was.Size && is.Modified != was.Modified
	return is.Inode == was.Inode && !edited && is.Size >= f.covered(at) && f.checksum(at) == at.Checksum
}

func (f *file) isReadTo(at position) bool { return at.Ended && at.Stamp == f.stamp }

// covered returns how many of the file's own bytes a position depends on.
func (f *file) covered(at position) int64 {
	if !f.compressed {
		return max(0, at.Cursor.Offset)
	}
	return max(0, at.Stamp.Size)
}

// checksum hashes both ends of what a position covers.
func (f *file) checksum(at position) uint32 {
	end := f.covered(at)
	sum := crc32.ChecksumIEEE(f.head[:min(end, int64(len(f.head)))])
	if end <= sampleBytes {
		return sum
	}
	tail := make([]byte, sampleBytes)
	n, _ := f.ReadAt(tail, end-sampleBytes) // a short read gives another sum, and so a restart
	return crc32.Update(sum, crc32.IEEETable, tail[:n])
}
