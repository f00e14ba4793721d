import { defineConfig } from 'vite';

export default defineConfig({
  root: import.meta.dirname,
  // The server's content security policy allows no `data:` address.
  build: { outDir: '../../../dist/console/web', emptyOutDir: true, assetsInlineLimit: 0 },
});
