// Deciding many approvals at once. Each is still a decision of its own, on a card that is shown.
import { counted, fault, fill, h, takeFocus } from "./dom.js";

// `cards()` gives the open ones, each with `send` and perhaps a `box` to pick it by.
// It appears once there are `fewest` to pick, and then stays, so nothing moves under the pointer.
export function bulkBar(cards, fewest) {
  const pickable = () => cards().filter(({ box, hidden }) => box && !box.disabled && !hidden);
  const picked = () => pickable().filter(({ box }) => box.checked);
  const all = h("input.pick", { type: "checkbox", onchange: pickAll });
  const label = h("span");
  const reason = h("input", { placeholder: "Reason, if you refuse", "aria-label": "Their reason" });
  const approve = h("button.primary", { onclick: (event) => decide("approve", event) });
  const reject = h("button", { onclick: (event) => decide("reject", event) });
  const problem = h("div", { hidden: true });
  const element = h("div.card.row.bulk", h("label", all, label), approve, reject, reason, problem);
  let isBusy = false;
  element.hidden = true;

  function pickAll() {
    for (const { box } of pickable()) box.checked = all.checked;
    element.update();
  }

  async function decide(decision, event) {
    if (event.detail > 1) return;
    const chosen = picked();
    let failed = 0;
    isBusy = true;
    takeFocus(element);
    for (const [index, card] of chosen.entries()) {
      element.update();
      fill(label, `Deciding ${index + 1} of ${chosen.length}…`);
      if (!(await card.send(decision, reason.value))) failed++;
    }
    isBusy = false;
    const message = `${failed} of ${chosen.length} could not be decided. Their cards say why.`;
    fill(problem, failed > 0 && fault({ message })).hidden = !failed;
    element.update();
  }

  element.update = () => {
    all.disabled = approve.disabled = reject.disabled = isBusy;
    if (isBusy) return;
    const count = picked().length;
    const total = pickable().length;
    if (total >= fewest) element.hidden = false;
    all.disabled = !total;
    all.checked = count > 0 && count === total;
    all.indeterminate = count > 0 && count < total;
    approve.hidden = reject.hidden = reason.hidden = !count;
    const offer = total ? `Select ${counted(total, "approval")}` : "No approval is left to select";
    fill(label, count ? `${count} of ${total} selected` : offer);
    fill(approve, count > 0 && `Approve ${count}`);
    fill(reject, count > 0 && `Reject ${count}`);
  };
  return element;
}
