package files

import (
	"errors"
	"io"
	"os"
)

var errTooLarge = errors.New("over the limit")

func readFile(path string, limit int) ([]byte, error) {
	// Knowing the size saves a copy. A pipe has none, and may be endless.
	if info, err := os.Stat(path); err == nil && info.Size() > 0 && info.Size() <= int64(limit) && info.Mode().IsRegular() {
		return os.ReadFile(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := readAll(file, limit)
	return data, errors.Join(err, file.Close())
}

func readAll(reader io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	if len(data) > limit {
		return nil, errTooLarge
	}
	return data, err
}
