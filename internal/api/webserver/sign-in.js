/* global document, fetch, history, location, setTimeout */

// Opens this page's address again once the browser is signed in, which another tab can bring about.
// It may be signed in already: a strict cookie does not go along with a link from another site.
async function awaitSignIn() {
  const response = await fetch("/", { method: "HEAD" }).catch(() => undefined);
  if (!response?.ok) {
    document.documentElement.hidden = false;
    setTimeout(awaitSignIn, 1000);
    return;
  }
  // A reload would count as the other site's again, and going to the same address with a # would only scroll.
  const link = location.href;
  history.replaceState(null, "", "/signed-in");
  location.replace(link);
}

document.documentElement.hidden = true;
void awaitSignIn();
