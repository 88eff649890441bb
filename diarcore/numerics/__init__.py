"""The numerics that several plugins need, each once. Nothing here touches a file, a hook or the console."""
