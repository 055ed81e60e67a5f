// Draws a BaseWidget with the view that the library holds for it.

/** @type {import("@anywidget/types").Render<{library: string, widget: string, view: string}>} */
async function render({ model, el, signal, host }) {
  const [{ exports }, widget] = await Promise.all([
    host.getWidget(model.get("library")),
    host.getModel(model.get("widget")),
  ]);
  const updateClasses = () => (el.className = ["lm-Widget", ...widget.get("classes")].join(" "));
  widget.on("change:classes", updateClasses);
  updateClasses();
  const library = /** @type {import("./types.js").Library} */ (exports);
  const view = await library.loadModule(model.get("view"));
  if (!signal.aborted) await view.render({ ...library, model: widget, el, signal });
}

export default { render };
