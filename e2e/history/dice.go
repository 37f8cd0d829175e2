package history

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/google/uuid"
)

// dice makes the random ids, sizes and text of a history.
type dice struct {
	*rand.Rand
	// listing is source code with line numbers, escaped for a JSON string.
	listing string
	// offsets says where each of its characters starts.
	offsets []int32
}

var (
	commonWords = strings.Fields(`a and client config ctx err error file for func handler if import int line nil of package
		parse range request response return server session string struct task test the to token value worker`)
	lineEnds = []string{"", "", " {", " }", ` "x"`, ` \n`, " // é →"}
	escapes  = map[rune]string{'\n': `\n`, '\t': `\t`, '"': `\"`, '\\': `\\`}
)

func newDice(seed uint64) *dice {
	d := &dice{Rand: rand.New(rand.NewPCG(seed, 0))}
	var listing strings.Builder
	for n := range 30_000 {
		for _, r := range d.sourceLine(n % 900) {
			d.offsets = append(d.offsets, int32(listing.Len()))
			if escape, ok := escapes[r]; ok {
				listing.WriteString(escape)
			} else {
				listing.WriteRune(r)
			}
		}
	}
	d.listing = listing.String()
	return d
}

func (d *dice) sourceLine(number int) string {
	words := make([]string, d.between(2, 11))
	for i := range words {
		if d.chance(0.25) {
			words[i] = commonWords[d.IntN(len(commonWords))]
		} else {
			words[i] = fmt.Sprint("id", d.IntN(3000))
		}
	}
	return fmt.Sprintf("%6d%s%s%s\n", number, strings.Repeat("\t", d.between(1, 3)), strings.Join(words, " "), lineEnds[d.IntN(len(lineEnds))])
}

// text returns as many characters of the listing.
func (d *dice) text(length int) string {
	length = min(length, len(d.offsets)-1)
	from := d.IntN(len(d.offsets) - length)
	return d.listing[d.offsets[from]:d.offsets[from+length]]
}

func (d *dice) chance(p float64) bool { return d.Float64() < p }

func (d *dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func (d *dice) logNormal(mu, sigma float64) float64 { return math.Exp(mu + sigma*d.NormFloat64()) }

func (d *dice) bytes(n int) (b []byte) {
	for len(b) < n {
		b = binary.LittleEndian.AppendUint64(b, d.Uint64())
	}
	return b[:n]
}

func (d *dice) hex(digits int) string { return hex.EncodeToString(d.bytes(digits/2 + 1))[:digits] }

func (d *dice) signature() string { return base64.StdEncoding.EncodeToString(d.bytes(300)) }

func (d *dice) uuid() string {
	id := uuid.UUID(d.bytes(16))
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // version 4
	return id.String()
}
