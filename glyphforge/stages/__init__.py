"""The stages. Each has `run(workspace, settings) -> Report`, and they meet only in the workspace."""
