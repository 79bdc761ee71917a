"""What the page needs of Streamlit's server beyond its documented interface."""

from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from knn_dashboard.state.snapshot import Upload


def session_id() -> str | None:
    """None in an AppTest, which has only a stand-in for the server."""
    context = get_script_run_ctx()
    is_served = context and type(runtime.get_instance()) is runtime.Runtime
    return context.session_id if context and is_served else None


def claim_upload(file: object) -> Upload | None:
    """Take a file over from Streamlit, which would keep its copy until the session ends.

    Its uploader then reports a deleted file, for which this gives None.
    """
    if not isinstance(file, UploadedFile):
        return None
    if session := session_id():
        runtime.get_instance().uploaded_file_mgr.remove_file(session, file.file_id)  # type: ignore[attr-defined]
    upload = Upload(file.name, file.getvalue())
    file.truncate(0)  # the widget holds this object until the next run
    return upload


def serve(data: bytes) -> str:
    """An address, relative to the page's, that serves the data until the next run has ended."""
    address = runtime.get_instance().media_file_mgr.add(
        data, "application/octet-stream", "served", is_for_static_download=True
    )
    return address.removeprefix("/")
