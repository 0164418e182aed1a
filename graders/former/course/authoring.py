"""Former path of `graders.authoring.from_markdown`."""

from graders.authoring.from_markdown import main, notebook_from_text

__all__ = ["notebook_from_text"]

if __name__ == "__main__":
    main()
