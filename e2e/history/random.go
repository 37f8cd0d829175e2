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

// random makes up the ids, sizes and text of a history.
type random struct {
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

func newRandom(seed uint64) *random {
	r := &random{Rand: rand.New(rand.NewPCG(seed, 0))}
	var listing strings.Builder
	for n := range 30_000 {
		for _, char := range r.sourceLine(n % 900) {
			r.offsets = append(r.offsets, int32(listing.Len()))
			if escape, ok := escapes[char]; ok {
				listing.WriteString(escape)
			} else {
				listing.WriteRune(char)
			}
		}
	}
	r.listing = listing.String()
	return r
}

func (r *random) sourceLine(number int) string {
	words := make([]string, r.between(2, 11))
	for i := range words {
		if r.chance(0.25) {
			words[i] = commonWords[r.IntN(len(commonWords))]
		} else {
			words[i] = fmt.Sprint("id", r.IntN(3000))
		}
	}
	return fmt.Sprintf("%6d%s%s%s\n", number, strings.Repeat("\t", r.between(1, 3)), strings.Join(words, " "), lineEnds[r.IntN(len(lineEnds))])
}

// text returns as many characters of the listing.
func (r *random) text(length int) string {
	length = min(length, len(r.offsets)-1)
	from := r.IntN(len(r.offsets) - length)
	return r.listing[r.offsets[from]:r.offsets[from+length]]
}

// toolOutput returns a text that is mostly short, and now and then huge.
func (r *random) toolOutput() string {
	length := min(int(r.logNormal(6.75, 1.3))+10, 90_000)
	if r.chance(0.0008) {
		length = r.between(200_000, 1_200_000)
	}
	return r.text(length)
}

func (r *random) chance(p float64) bool { return r.Float64() < p }

func (r *random) between(low, high int) int { return low + r.IntN(high-low+1) }

func (r *random) logNormal(mu, sigma float64) float64 { return math.Exp(mu + sigma*r.NormFloat64()) }

func (r *random) bytes(n int) (b []byte) {
	for len(b) < n {
		b = binary.LittleEndian.AppendUint64(b, r.Uint64())
	}
	return b[:n]
}

func (r *random) hex(digits int) string { return hex.EncodeToString(r.bytes(digits/2 + 1))[:digits] }

func (r *random) signature() string { return base64.StdEncoding.EncodeToString(r.bytes(300)) }

func (r *random) uuid() string {
	id := uuid.UUID(r.bytes(16))
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // version 4
	return id.String()
}
