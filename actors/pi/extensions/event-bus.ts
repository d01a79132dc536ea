export interface EventBus {
  emit(channel: string, data?: unknown): void;
  /** Returns the way to stop listening. */
  on(channel: string, listener: (data: unknown) => unknown): () => void;
  clear(): void;
}

export function createEventBus(): EventBus {
  const channels = new Map<string, Set<{ listener: (data: unknown) => unknown }>>();
  return {
    emit(channel, data): void {
      for (const { listener } of [...(channels.get(channel) ?? [])]) listener(data);
    },
    on(channel, listener): () => void {
      const subscription = { listener };
      channels.set(channel, (channels.get(channel) ?? new Set()).add(subscription));
      return (): void => void channels.get(channel)?.delete(subscription);
    },
    clear: () => channels.clear(),
  };
}
