package files

import (
	"bytes"
	"errors"
	"io"
	"os"
	"runtime"
)

const (
	firstChunk   = 32 << 10
	largestChunk = 1 << 20
	// worthCollecting is the size from which a collection costs little beside the work to come.
	worthCollecting = 16 << 20
)

var errTooLarge = errors.New("over the limit")

func readFile(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := readAll(file, limit)
	return data, errors.Join(err, file.Close())
}

// readAll gathers chunks and joins them once. A buffer that grew by copying
// would need several times the input's size.
func readAll(reader io.Reader, limit int) ([]byte, error) {
	size := firstChunk
	if remaining := remainingSize(reader); remaining > int64(limit) {
		return nil, errTooLarge
	} else if remaining > 0 {
		size = int(remaining) + 1 // The spare byte lets the first chunk see the end.
	}
	var chunks [][]byte
	for total, ended := 0, false; !ended; size = min(2*size, largestChunk) {
		chunk, err := fill(reader, make([]byte, min(size, limit-total+1)))
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return nil, err
		}
		if total += len(chunk); total > limit {
			return nil, errTooLarge
		}
		chunks = append(chunks, chunk)
	}
	if len(chunks) == 1 {
		return chunks[0], nil
	}
	data := bytes.Join(chunks, nil)
	if len(data) >= worthCollecting {
		// Otherwise the dead chunks count as live heap, and set the size that it may grow to.
		runtime.GC()
	}
	return data, nil
}

// fill is io.ReadFull, but tells the end of input from a reader's own io.ErrUnexpectedEOF.
func fill(reader io.Reader, buffer []byte) ([]byte, error) {
	filled := 0
	for filled < len(buffer) {
		n, err := reader.Read(buffer[filled:])
		if filled += n; err != nil {
			return buffer[:filled], err
		}
	}
	return buffer, nil
}

// remainingSize is what a regular file still holds, and 0 where that is unknown.
func remainingSize(reader io.Reader) int64 {
	file, ok := reader.(*os.File)
	if !ok {
		return 0
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	offset, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0
	}
	return info.Size() - offset
}
