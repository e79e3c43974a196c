// How the fields of parts.tsx behave, wherever they are on the page.

function partsOf(
  target: EventTarget | null,
): { toggle: HTMLInputElement; line: HTMLInputElement; lines: HTMLTextAreaElement } | undefined {
  const field = (target as Element).closest('.value');
  const [toggle, line] = field?.querySelectorAll('input') ?? [];
  return field ? { toggle: toggle!, line: line!, lines: field.querySelector('textarea')! } : undefined;
}

function useLines({ toggle, line, lines }: NonNullable<ReturnType<typeof partsOf>>, wanted: boolean): void {
  // A password field would silently drop the line ends.
  toggle.checked = wanted || lines.value.trim().includes('\n');
  const [from, to] = toggle.checked ? [line, lines] : [lines, line];
  if (from.disabled) return;
  [to.value, from.value] = [from.value, ''];
  from.hidden = from.disabled = true;
  to.hidden = to.disabled = false;
  to.focus();
}

export function enhanceFields(): void {
  document.addEventListener('change', ({ target }) => {
    const parts = partsOf(target);
    if (parts && target === parts.toggle) useLines(parts, parts.toggle.checked);
  });
  document.addEventListener('paste', (event) => {
    const parts = partsOf(event.target);
    const text = event.clipboardData?.getData('text') ?? '';
    // A password field would turn a line end into a space.
    if (!parts || event.target !== parts.line || !/[\r\n]/.test(text)) return;
    event.preventDefault();
    const { value, selectionStart, selectionEnd } = parts.line;
    const isOneLine = !/[\r\n]/.test(text.trim());
    if (!isOneLine) useLines(parts, true);
    const field = isOneLine ? parts.line : parts.lines;
    field.setRangeText(
      isOneLine ? text.trim() : text,
      selectionStart ?? value.length,
      selectionEnd ?? value.length,
      'end',
    );
  });
  document.addEventListener('input', ({ target }) => {
    if (!(target instanceof HTMLInputElement) || !target.matches('.name')) return;
    const { selectionStart, selectionEnd } = target;
    target.value = target.value.replace(/[a-z]/g, (letter) => letter.toUpperCase()).replace(/[ .-]/g, '_');
    target.setSelectionRange(selectionStart, selectionEnd);
  });
}

export const fieldsOf = (form: HTMLFormElement): Record<string, string> =>
  Object.fromEntries(new FormData(form)) as Record<string, string>;
