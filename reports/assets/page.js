"use strict";

document.getElementById("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.style.colorScheme = (root.style.colorScheme || system) === "dark" ? "light" : "dark";
});

// A page opened from disk may be refused the clipboard; the selection is then ready to copy by hand.
for (const button of document.querySelectorAll(".copy")) {
  button.addEventListener("click", () => {
    const command = button.previousElementSibling;
    getSelection().selectAllChildren(command);
    navigator.clipboard?.writeText(command.textContent).then(
      () => (button.textContent = "Copied"),
      () => (button.textContent = "Selected"),
    );
  });
}

// Long tables open at the last step that shows the finding.
function revealKeyStep(box) {
  const row = [...box.querySelectorAll("tr.key")].pop();
  if (row) box.scrollTop = row.offsetTop - box.clientHeight * 0.8;
}
document.querySelectorAll(".scroll").forEach(revealKeyStep);
for (const details of document.querySelectorAll("details:has(.scroll)")) {
  details.addEventListener("toggle", () => revealKeyStep(details.querySelector(".scroll")));
}

// A name above a lifeline narrows the sequence diagram to that actor's steps.
const lifelines = document.querySelectorAll("button[data-lifeline]");
for (const button of lifelines) {
  button.addEventListener("click", () => {
    const narrow = button.ariaPressed !== "true";
    for (const other of lifelines) other.ariaPressed = String(narrow && other === button);
    for (const row of document.querySelectorAll("tr[data-lifelines]")) {
      row.hidden = narrow && !row.dataset.lifelines.split(" ").includes(button.dataset.lifeline);
    }
    revealKeyStep(button.closest(".scroll"));
  });
}
