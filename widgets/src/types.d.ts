import type { AnyModel } from "@anywidget/types";

/** What library.js gives to every view. */
export interface Library {
  /** Import one file of this directory by name. Each is parsed once a page. */
  loadModule(name: string): Promise<any>;
  /** Make an element. Children that are strings stay text. */
  h<Tag extends keyof HTMLElementTagNameMap>(
    tag: Tag,
    properties?: Partial<HTMLElementTagNameMap[Tag]>,
    ...children: (Node | string)[]
  ): HTMLElementTagNameMap[Tag];
  /** Make a button that drops down a panel, which Escape or a click elsewhere closes. */
  createDropdown(signal: AbortSignal): {
    details: HTMLDetailsElement;
    summary: HTMLElement;
    panel: HTMLElement;
  };
}

/** The argument of a view's `render`. `model` holds the traits of its `BaseWidget` in Python. */
export interface Context<Traits extends Record<string, any>> extends Library {
  model: AnyModel<Traits>;
  el: HTMLElement;
  signal: AbortSignal;
}
