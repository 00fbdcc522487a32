// What both kinds of page have: the title, the notes, the theme and the search box.

// `change` gets a test for text that has all the words, or nothing if there are none. `go` gets 1
// or -1, for the next match or the one before.
function onSearch(change, go) {
  const input = byId("search");
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    change(
      words.length ? (text) => words.every((word) => text.toLowerCase().includes(word)) : undefined,
    );
  });
  input.addEventListener("keydown", ({ key, shiftKey }) => {
    if (key === "Enter") go?.(shiftKey ? -1 : 1);
    if (key === "Escape" && !input.value) byId("canvas").focus();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
}

function followTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const use = (dark) => {
    dataset.theme = dark ? "dark" : "light";
  };
  use(system.matches);
  system.addEventListener("change", () => use(system.matches));
  byId("theme").addEventListener("click", () => use(dataset.theme === "light"));
}

followTheme();
document.title = `${data.file} – tg view`;
byId("title").textContent = data.file;
byId("notes").append(...data.notes.map((note) => html("li", {}, note)));
if (views.length) showPicture();
else showTensors();
