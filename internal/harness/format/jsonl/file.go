package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
)

const (
	// sampleBytes is how much of each end of a file serves to know it again.
	sampleBytes = 1024
	// maxWindow bounds the memory that decompression takes. Every ordinary level needs 8 MiB or less.
	maxWindow = 32 << 20
)

var errUndecodable = errors.New("damaged compressed data")

type encoding int

const (
	plain encoding = iota
	compressed
	utf16Little
	utf16Big
)

// stamp is what the file system says of a file.
type stamp struct {
	Inode    uint64 `json:"inode"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
}

// file is an open file, of which only the bytes that it had when opened are read.
type file struct {
	*os.File
	stamp    stamp
	head     []byte
	encoding encoding
}

func open(path string) (*file, error) {
	// Without O_NONBLOCK, opening a named pipe waits for a writer.
	opened, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	f := &file{File: opened}
	if err := f.inspect(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *file) inspect() error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return &fs.PathError{Op: "read", Path: f.Name(), Err: errors.New("not a regular file")}
	}
	f.stamp = stamp{Size: info.Size(), Modified: info.ModTime().UnixNano()}
	if sys, ok := info.Sys().(*syscall.Stat_t); ok {
		f.stamp.Inode = sys.Ino
	}
	f.head = make([]byte, min(sampleBytes, info.Size()))
	n, err := f.ReadAt(f.head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	f.head = f.head[:n]
	f.encoding = encodingOf(f.head)
	return nil
}

// encodingOf tells UTF-16 without a mark by the first two characters, which are Latin ones in JSON.
func encodingOf(head []byte) encoding {
	switch {
	case len(head) < 4:
		return plain
	case bytes.HasPrefix(head, []byte{0x28, 0xB5, 0x2F, 0xFD}):
		return compressed
	case head[0] == 0xFF && head[1] == 0xFE, head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
		return utf16Little
	case head[0] == 0xFE && head[1] == 0xFF, head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		return utf16Big
	}
	return plain
}

// text returns the file as UTF-8, from an offset in that text. Only a plain
// file can be entered in the middle; any other is decoded from its start.
func (f *file) text(offset int64) (io.ReadCloser, error) {
	if f.encoding == plain {
		return io.NopCloser(io.NewSectionReader(f, offset, max(0, f.stamp.Size-offset))), nil
	}
	text, err := decode(io.NewSectionReader(f, 0, f.stamp.Size), f.encoding)
	if err != nil {
		return nil, fmt.Errorf("decode %s: %w", f.Name(), err)
	}
	if _, err := io.CopyN(io.Discard, text, offset); err != nil {
		text.Close()
		return nil, fmt.Errorf("decode %s: %w", f.Name(), err)
	}
	return text, nil
}

func decode(raw io.Reader, from encoding) (io.ReadCloser, error) {
	if from == compressed {
		decoder, err := zstd.NewReader(raw,
			zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	order := unicode.LittleEndian
	if from == utf16Big {
		order = unicode.BigEndian
	}
	return io.NopCloser(unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Reader(raw)), nil
}
