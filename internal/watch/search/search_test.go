package search

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"covey/internal/model"
)

func TestSpellings(t *testing.T) {
	for text, want := range map[string][2]string{
		"parse_price(x)":         {"parse price x", ""},
		"parsePrice PARSE_PRICE": {"parse price parse price", "parseprice parse price"},
		"HTTPServer URLs getIDs": {"http server urls get ids", "httpserver urls getids"},
		"sha256 utf8Decode":      {"sha256 utf8 decode", "sha256 utf8decode"},
		"Café Cafe\u0301 Straße": {"cafe cafe strasse", ""},
		"İstanbul ΟΔΌΣ οδός":     {"istanbul οδοσ οδοσ", ""},
		"修复API的bug。":             {"修 复 api 的 bug", ""},
		"データ テ\u3099 ﾃﾞｰ ＡＢ":     {"デ ー タ デ デ ー ab", ""},
		"한글 \u1112\u1161\u11ab":  {"한 글 한", ""},
		"हिंदी ½ ⑴":              {"हिंदी 12 1", ""},
		"-> \x00\xff \u0301 🙂":   {"", ""},
	} {
		if split, joined := spellings(text); split != want[0] || joined != want[1] {
			t.Errorf("%q is spelled %q and %q, want %q", text, split, joined, want)
		}
	}
}

func TestQueries(t *testing.T) {
	m := newMachine(t)
	steps := map[string]string{
		"snake":   m.prompt("a", padding+"why does parse_price fail?"),
		"camel":   m.reply("b", padding+"I renamed it to parsePrice."),
		"apart":   m.reply("c", "The price is hard to parse."),
		"brand":   m.prompt("d", "push to GitHub now"),
		"plain":   m.prompt("e", "is github down"),
		"chinese": m.reply("f", "我已经修复了数据库连接的问题。データベースも。"),
		"accent":  m.prompt("g", "Un café près de Zürich"),
		"command": m.call("h", "Bash", object{"command": "echo " + padding + "&& git push --force-with-lease"}),
		"path":    m.call("i", "Read", object{"file_path": "/srv/" + strings.Repeat("deep/", 30) + "billing/invoice_test.go"}),
		"escaped": m.call("j", "mcp__db__query", object{"sql": "SELECT 1\nFROM ledger"}),
		"patch":   m.call("k", "Bash", object{"command": strings.Repeat(padding, 50) + "forgotten words\nFile: late/arrival.go\nFile: toplevel.md"}),
		"syntax":  m.prompt("l", "NEAR and NOT are keywords"),
	}
	m.add("h", "user", []object{{"type": "tool_result", "tool_use_id": steps["command"], "content": "secretoutput"}})
	for query, names := range map[string]string{
		"parse_price": "snake camel", "parsePrice": "snake camel", "PARSE-PRICE": "snake camel", "parseprice": "camel",
		"price": "snake camel apart", "price parse": "snake camel apart", `"to parse"`: "camel apart", `"price parse"`: "", `“is hard”`: "apart",
		"renam": "camel", `"renam"`: "", "re": "", `"price parse`: "snake camel apart",
		"github": "brand plain", "GitHub": "brand plain", `"to github now"`: "brand", `"is GitHub down"`: "plain",
		"数据库": "chinese", "据库连": "chinese", "修复": "chinese", "库": "chinese", "库数": "", "ベース": "chinese", "ヘース": "",
		"cafe ZURICH": "accent", "pre\u0300s": "accent",
		"--force-with-lease": "command", "secretoutput": "",
		"billing/invoice": "path", "deep/billing/inv": "path", "invoice_test.go": "path", "billing/deep": "", "file_path": "",
		`"from ledger"`: "escaped", "late/arrival.go": "patch", "toplevel.md": "patch", "forgotten": "",
		"NEAR NOT": "syntax", "NEAR(not)": "", "keywords: -near* ^AND": "syntax", "keywords OR github": "",
	} {
		var got, want []string
		for _, hit := range m.search(model.SearchQuery{Text: query}).Hits {
			got = append(got, hit.StepID)
			if !strings.Contains(marked(hit.SnippetParts), "[") {
				t.Errorf("%s marks nothing in %q", query, hit.Snippet)
			}
		}
		for name := range strings.FieldsSeq(names) {
			want = append(want, steps[name])
		}
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s finds %q, want %s: %q", query, got, names, want)
		}
	}

	if result := m.search(model.SearchQuery{Text: `"*" -> ()`}); result.Note == "" || len(result.Hits) > 0 {
		t.Errorf("punctuation alone gets %+v", result)
	}
	_, err := m.index.Search(t.Context(), model.SearchQuery{Text: strings.Repeat("x", model.MaxQueryLength+1)})
	if err == nil || model.AsError(err).Code != model.CodeInvalid {
		t.Errorf("a query that is too long gets %v", err)
	}
}

func TestAnyTextIsAQueryThatFindsItself(t *testing.T) {
	m := newMachine(t)
	pieces := []string{
		`"`, `"`, " ", " ", "'", "*", ":", "-", "+", "^", "(", ")", "{", "}", ",", `\`, "%", "\x00", "\n", "\xff", "\u0301", "\u200d", "“",
		"AND", "OR", "NOT", "NEAR", "split:", "aB", "x", "9", "é", "ß", "İ", "ǅ", "ﬁ", "ﷺ", "℃", "㍿", "数", "ﾞ", "ก็", "🙂",
	}
	random := rand.New(rand.NewPCG(1, 2))
	texts := map[string]string{}
	var queries []string
	for range 300 {
		chosen := make([]string, 1+random.IntN(10))
		for i := range chosen {
			chosen[i] = pieces[random.IntN(len(pieces))]
		}
		text := strings.Join(chosen, "")
		queries = append(queries, text)
		if len(parseQuery(text).terms) > 0 && len(texts) < 40 {
			texts[m.reply(fmt.Sprint("s", len(texts)), text)] = text
		}
	}
	m.sync()
	for _, query := range append(queries, strings.Repeat("数", model.MaxQueryLength), strings.Repeat("aB ", model.MaxQueryLength/3)) {
		if _, err := m.index.Search(t.Context(), model.SearchQuery{Text: query}); err != nil {
			t.Errorf("%q gets %v", query, err)
		}
	}
	for id, text := range texts {
		hits := m.search(model.SearchQuery{Text: text, Limit: 100}).Hits
		if !slices.ContainsFunc(hits, func(hit model.SearchHit) bool { return hit.StepID == id && utf8.ValidString(hit.Snippet) }) {
			t.Errorf("%q does not find itself in %+v", text, hits)
		}
	}
}

func TestSnippet(t *testing.T) {
	for _, c := range []struct{ query, text, want string }{
		{"price", "fix\n\n\tparsePrice and  parse_price", "fix parse[Price] and parse_[price]"},
		{`"parse price" price`, "a parse_price b", "a [parse_price] b"},
		{"migrat", "the Migrations", "the [Migrations]"},
		{"red green", "red " + padding + "red or green " + padding, "…so on " + padding[:30] + "[red] or [green] " + padding[:149] + "…"},
		{"库", strings.Repeat("据", 50) + "库" + strings.Repeat("连", 99), "…" + strings.Repeat("据", 13) + "[库]" + strings.Repeat("连", 52) + "…"},
	} {
		if got := marked(snippet(c.text, parseQuery(c.query).matches(c.text))); got != c.want {
			t.Errorf("%s is shown as\n%q, want\n%q", c.query, got, c.want)
		}
	}
}

func TestRanking(t *testing.T) {
	m := newMachine(t)
	inRow := m.reply("a", padding+"the cache key is stale")
	asked := m.prompt("b", "a key for each cache")
	said := m.reply("c", "one key in the cache")
	buried := m.reply("d", "a key "+padding+padding+padding+" the cache")
	longer := m.prompt("e", "cached keys")
	m.expect("cache key", inRow, asked, said, buried, longer)

	m.expectOf(model.SearchQuery{Text: "cache key", Since: m.now.Add(-time.Second)}, buried, longer)
	m.expectOf(model.SearchQuery{Text: "cache key", Until: m.now.Add(-time.Second)}, inRow, asked, said)
	m.expectOf(model.SearchQuery{Text: "cache key", Project: "b"}, asked)
	m.expectOf(model.SearchQuery{Text: "cache key", Project: "/src/c", Harness: "claude"}, said)
	m.expectOf(model.SearchQuery{Text: "cache key", Harness: "codex"})
	if result := m.search(model.SearchQuery{Text: "cache key", Limit: 4}); len(result.Hits) != 4 || !result.More {
		t.Errorf("four of five hits are %+v", result)
	}
}

func TestOneSessionDoesNotFillTheList(t *testing.T) {
	m := newMachine(t)
	quiet := m.reply("quiet", "the flaky test is fixed")
	for n := range 2 * spareCandidates {
		m.reply("noisy", fmt.Sprint("flaky again ", n))
		m.call("noisy", "Bash", object{"command": "make flaky"})
	}
	hits := m.search(model.SearchQuery{Text: "flaky"}).Hits
	if at := slices.IndexFunc(hits, func(hit model.SearchHit) bool { return hit.StepID == quiet }); at < 0 || at > 1 || len(hits) != perRunAndKind+2 {
		t.Errorf("want the quiet session near the top, and the command once, in %+v", hits)
	}
}
