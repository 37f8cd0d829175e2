import { expect, test } from "vitest";
import { folderNames } from "./folders";

test("folders of one name are told apart by as little as it takes", () => {
  const names = { "/a/work/api": "a/work/api", "/b/work/api": "b/work/api", "/home/api": "home/api", "/api": "/api", "/home/shop": "shop", "/": "/", "": "" };
  expect(Object.fromEntries(folderNames([...Object.keys(names), "/home/shop"]))).toEqual(names);
});
