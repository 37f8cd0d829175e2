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
