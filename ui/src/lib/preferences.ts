// Choices that only concern how the window looks. Everything else is the engine's to keep.

export function remembered(name: string): string | null {
  return localStorage.getItem(name);
}

export function remember(name: string, value: string): void {
  localStorage.setItem(name, value);
}
