"use strict";

// Zoom stretches every row's sheet through two CSS variables. Times are in seconds.
(() => {
  const byId = (id) => document.getElementById(id);
  const chart = byId("chart");
  const axis = byId("axis");
  const cursor = byId("cursor");
  const data = JSON.parse(byId("timeline-data").textContent);
  const span = Number(chart.dataset.span);
  const narrowest = span / 2000;
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  let from = 0;
  let width = span;
  let now = null;
  let dragStart = null;

  function show(centre, wanted) {
    width = clamp(wanted, narrowest, span);
    from = clamp(centre - width / 2, 0, span - width);
    chart.style.setProperty("--zoom", span / width);
    chart.style.setProperty("--shift", from / width);
    drawAxis();
  }

  function drawAxis() {
    const rough = width / Math.max(axis.clientWidth / 110, 2);
    const exponent = Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].map((digit) => digit * 10 ** exponent).find((size) => size >= rough);
    const decimals = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
    axis.replaceChildren();
    for (let i = Math.ceil(from / step); i * step < from + width * 0.97; i++) {
      const tick = axis.appendChild(document.createElement("span"));
      tick.textContent = `${(i * step).toFixed(decimals)} s`;
      tick.style.left = `${(100 * (i * step - from)) / width}%`;
    }
  }

  function zoom(factor, pivot = now ?? from + width / 2) {
    const wanted = clamp(width * factor, narrowest, span);
    show(pivot + ((from + width / 2 - pivot) * wanted) / width, wanted);
  }

  function describeLoad(at) {
    const bucket = data.buckets?.[Math.floor(at / data.width)];
    if (!bucket) return [];
    const [unknown, ok, failed] = bucket.outcomes;
    const latency = bucket.quantiles?.map((ns, i) => `${["median", "95%", "99%"][i]} ${+(ns / 1e6).toPrecision(3)} ms`);
    return [`${ok} ok, ${failed} failed, ${unknown} unknown`, ...(latency ?? [])];
  }

  function point(at) {
    now = clamp(at, 0, span);
    const ends = [now, dragStart ?? now];
    cursor.hidden = false;
    cursor.style.setProperty("--a", `${(100 * Math.min(...ends)) / span}%`);
    cursor.style.setProperty("--b", `${(100 * Math.max(...ends)) / span}%`);
    chart.querySelectorAll(".height").forEach((label, i) => {
      const { heights, thinned } = data.nodes[i];
      const height = heights.findLast(([micros]) => micros <= now * 1e6 + 0.5)?.[1] ?? 0;
      label.textContent = heights.length ? `${thinned ? "≈" : "h"} ${height}` : "";
    });
    const faults = [...chart.querySelectorAll(".band")].filter(({ dataset }) => dataset.from <= now && now <= dataset.to);
    byId("readout").textContent = [`${now.toFixed(3)} s`, ...describeLoad(now), ...faults.map((band) => band.title)].join(" · ");
  }

  function timeAt(event) {
    const box = axis.getBoundingClientRect();
    return from + width * clamp((event.clientX - box.left) / box.width, 0, 1);
  }

  function move(share) {
    point((now ?? from + width / 2) + width * share);
    if (now < from || now > from + width) show(now, width);
  }

  chart.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || event.target.closest(".band")) return;
    chart.setPointerCapture(event.pointerId);
    dragStart = timeAt(event);
  });
  chart.addEventListener("pointermove", (event) => point(timeAt(event)));
  chart.addEventListener("pointercancel", () => (dragStart = null));
  chart.addEventListener("pointerup", (event) => {
    const end = timeAt(event);
    const start = dragStart ?? end;
    dragStart = null;
    if (Math.abs(end - start) > width / 200) show((start + end) / 2, Math.abs(end - start));
    point(end);
  });
  chart.addEventListener("dblclick", () => show(0, span));
  chart.addEventListener("wheel", (event) => {
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!event.ctrlKey && !sideways) return;
    event.preventDefault();
    if (sideways) show(from + width * (0.5 + event.deltaX / axis.clientWidth), width);
    else zoom(Math.exp(clamp(event.deltaY, -40, 40) / 100), timeAt(event));
  }, { passive: false });

  const zoomIn = () => zoom(0.5);
  const zoomOut = () => zoom(2);
  const zoomAll = () => show(0, span);
  const keys = { "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: zoomAll, ArrowLeft: () => move(-0.02), ArrowRight: () => move(0.02) };
  chart.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  });
  byId("zoom-in").addEventListener("click", zoomIn);
  byId("zoom-out").addEventListener("click", zoomOut);
  byId("zoom-all").addEventListener("click", zoomAll);
  for (const button of document.querySelectorAll("#timeline [data-from]")) {
    const start = Number(button.dataset.from);
    const end = Number(button.dataset.to);
    button.addEventListener("click", () => {
      show((start + end) / 2, (end - start) * 1.3 || span / 20);
      point(start);
    });
  }
  addEventListener("resize", drawAxis);
  show(0, span);
  const violation = byId("zoom-violation");
  if (violation) point(Number(violation.dataset.from));
})();
