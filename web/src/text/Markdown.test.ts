import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import Markdown from "./Markdown";

test("a transcript's tags, images and links stay text", () => {
  const text = "**bold** <b>tag</b> ![chart](http://example.test/a.png) [site](http://example.test)\n\n<script>1</script>\n\n- [x] done";
  const html = renderToStaticMarkup(createElement(Markdown, { text }));
  expect(new Set(html.match(/(?<=<)\w+/g))).toEqual(new Set(["div", "p", "strong", "ul", "li"]));
  expect(html).toContain("&lt;b&gt;tag&lt;/b&gt; [image: chart http://example.test/a.png] site (http://example.test)");
  expect(html).toContain("&lt;script&gt;1&lt;/script&gt;");
});

const render = (text: string) => renderToStaticMarkup(createElement(Markdown, { text })).replace(/^<div[^>]*><p>|<\/p><\/div>$/g, "");

test.each([
  "src/__init__.py",
  "if __name__ is __main__",
  "_private_ and snake_case_name",
  "a*b*c and 2**8 or 3**2",
  "src/*.go and lib/*.go",
  "**/*.ts and *.test.*",
  "f(*args, **kwargs)",
  "~/a or b~/c",
  "handlers[name](event) and grid[0][1](x)",
  "git@example.org:shop.git, www.example.org and https://example.org/a_b",
  "[ERROR]: failed",
  "[^a-z]: not a letter",
  String.raw`C:\src\_old\.git and \*a\*`,
])("%s stays as it is", (text) => {
  expect(render(text)).toBe(text);
});

test("emphasis and single line breaks are shown", () => {
  expect(render("**Note:** *one*, **__init__.py**.\ntwo")).toBe("<strong>Note:</strong> <em>one</em>, <strong>__init__.py</strong>.<br/>\ntwo");
});
