// The modules that exist only inside the component.

declare module "toolcrib-project" {}

declare module "wasi:cli/environment@0.2.0" {
  export function getEnvironment(): [string, string][];
}

declare module "toolcrib:plugin/progress@0.1.0" {
  export function report(done: number, total?: number, message?: string): void;
}

declare module "toolcrib:plugin/gpu@0.1.0" {
  export function query(machine?: string): unknown;
}
