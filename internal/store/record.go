package store

import (
	"encoding/binary"
	"time"
)

// A record is the compact form of a call or a step, of which there are
// hundreds of thousands: a count of numbers and those numbers, then a count of
// texts and those texts, each after its length; all as varints. New fields go
// at the end of their list, and old records read as zero there.

func appendRecord(data []byte, numbers []int64, texts []string) []byte {
	data = binary.AppendUvarint(data, uint64(len(numbers)))
	for _, n := range numbers {
		data = binary.AppendVarint(data, n)
	}
	data = binary.AppendUvarint(data, uint64(len(texts)))
	for _, text := range texts {
		data = append(binary.AppendUvarint(data, uint64(len(text))), text...)
	}
	return data
}

// trimZeros leaves off the last numbers, as far as they would read as zero anyway.
func trimZeros(numbers []int64) []int64 {
	for len(numbers) > 0 && numbers[len(numbers)-1] == 0 {
		numbers = numbers[:len(numbers)-1]
	}
	return numbers
}

// readRecord reads the first record of data into numbers and texts.
func readRecord(data []byte, numbers []int64, texts []string) (rest []byte, err error) {
	count := func(limit int) int {
		n, size := binary.Uvarint(data)
		if size <= 0 || n > uint64(min(limit, len(data)-size)) {
			err = errUnreadable
			return 0
		}
		data = data[size:]
		return int(n)
	}
	for i := range count(len(numbers)) {
		n, size := binary.Varint(data)
		if size <= 0 {
			return nil, errUnreadable
		}
		numbers[i] = n
		data = data[size:]
	}
	for i := range count(len(texts)) {
		size := count(len(data))
		texts[i], data = string(data[:size]), data[size:]
	}
	return data, err
}

func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func fromMillis(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}

func bit(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
