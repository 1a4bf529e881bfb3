// Fills in whichever parts the page has.

function offerToCopy(button) {
  button.onclick = async () => {
    const text = byId("methods-text");
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(text.innerText);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected: copy it with your keyboard";
    }
  };
}

/** Paper gets the wide layout whatever the window, so the figures are drawn again to fit it. */
function layOut(isForPrint) {
  document.documentElement.classList.toggle("printing", isForPrint);
  for (const figure of document.querySelectorAll(".figure")) if (hasResized(figure)) redraw(figure);
}

function prepareToPrint() {
  const folded = document.querySelectorAll("details.printed:not([open])");
  for (const details of folded) details.open = true;
  layOut(true);
  addEventListener("afterprint", () => {
    for (const details of folded) details.open = false;
    layOut(false);
  }, { once: true });
}

const letTheReaderIn = () => new Promise((resolve) => setTimeout(resolve));

async function main() {
  addEventListener("beforeprint", prepareToPrint);
  if (byId("methods")) offerToCopy(byId("copy-methods"));
  for (const each of document.querySelectorAll(".description")) each.textContent = spellOut(each.textContent);
  for (const table of document.querySelectorAll(".cards:has(td)")) labelCells(table);
  const data = await loadData();
  const showSeries = byId("plots") && featureViewer(data);
  if (byId("features")) showTable(data, showSeries);
  await letTheReaderIn();
  if (byId("repeatability")) await showRepeatability(data);
  await letTheReaderIn();
  if (showSeries) await showSeries(firstSeries(data));
  await letTheReaderIn();
  await showModels(data);
  document.body.dataset.ready = "true";
}

main();
