package jsonscan

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

// tree decodes as encoding/json does into an empty interface.
func tree(s *Scanner) any {
	switch s.Peek() {
	case '{':
		object := map[string]any{}
		for key := range s.Members() {
			object[Text(key).String()] = tree(s)
		}
		return object
	case '[':
		array := []any{}
		for range s.Elements() {
			array = append(array, tree(s))
		}
		return array
	case '"':
		return s.Text().String()
	case 't', 'f':
		return s.Bool()
	case 'n':
		s.Skip()
		return nil
	}
	return s.Number()
}

func FuzzScannerAgreesWithTheLibrary(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-2.5e3,true,false,null,{}],"b":{"c":[]},"n":12345678901234567890}`,
		" { \"a\" :\t[ 1 , \"x\" ] }\r\n", `"\\"`, `"\\\"\/\b\f\n\r\t"`, `"\ud83d\ude00 \ud83d \ude00\u00e9\ud83d\u0041"`,
		"\"é→\xff\xe2\x86\"", `{"a\":":1,"sixteen_bytes_ok":2,"more_than_sixteen_bytes": 3,"":"the end of the text"}`,
		`{"a":"cut`, `"\u12"`, `[1,]`, `{"a"}`, "{}\x00", ``,
	} {
		f.Add([]byte(seed), uint8(3))
	}
	f.Fuzz(func(t *testing.T, data []byte, n uint8) {
		walked, skipped := New(data), New(data)
		got := tree(walked)
		skipped.Skip()
		if walked.Done() != skipped.Done() {
			t.Fatalf("well formed when walked: %t, when skipped: %t", walked.Done(), skipped.Done())
		}
		text := New(data).Text()
		if head := text.Head(int(n)); !utf8.ValidString(head) || !strings.HasPrefix(text.String(), head) {
			t.Errorf("%q is not a head of %q", head, text.String())
		}
		var want any
		if len(data) > maxDepth || json.Unmarshal(data, &want) != nil {
			return
		}
		if !walked.Done() || !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v (well formed: %t), want %#v", got, walked.Done(), want)
		}
	})
}

func TestDamageIsNoticed(t *testing.T) {
	const whole = `{"a":"x\"y\\","b":[1,{"c":null}],"d":true}`
	damaged := []string{whole + whole, whole + "\x00", `{"a":1,}`, `{"a" 1}`, `[1 2]`, `[1}`, `{a:1}`, `{"a":nope}`, strings.Repeat("[", 1e6)}
	for cut := range len(whole) {
		damaged = append(damaged, whole[:cut], whole[:cut+1]+whole)
	}
	for _, text := range damaged {
		s := New([]byte(text))
		s.Skip()
		if s.Done() {
			t.Errorf("%.80s passes as well formed", text)
		}
	}
}

func TestOtherTypesReadAsAbsent(t *testing.T) {
	s := New([]byte(`{"text":{"a":1},"unread":[{}],"number":"NaN","object":"x","quoted":"12","huge":1e999}`))
	numbers := map[string]float64{}
	for key := range s.Members() {
		switch string(key) {
		case "text":
			if text := s.Text(); text != nil {
				t.Errorf("an object reads as the text %q", text)
			}
		case "object":
			for key := range s.Members() {
				t.Errorf("a string has the member %q", key)
			}
		case "number", "quoted", "huge":
			numbers[string(key)] = s.Number()
		}
	}
	if want := map[string]float64{"number": 0, "quoted": 12, "huge": math.Inf(1)}; !s.Done() || !reflect.DeepEqual(numbers, want) {
		t.Errorf("got %v (well formed: %t), want %v", numbers, s.Done(), want)
	}
}
