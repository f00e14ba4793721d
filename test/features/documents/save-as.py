"""Saves documents in other formats. "locked.docx" as a format sets a password, which the command line cannot do."""
import json, os, pathlib, subprocess, sys, time, uno
from com.sun.star.beans import NamedValue, PropertyValue
from com.sun.star.connection import NoConnectException

FILTERS = {
    "docx": "MS Word 2007 XML", "doc": "MS Word 97", "odt": "writer8", "rtf": "Rich Text Format",
    "epub": "EPUB", "pdf": "writer_pdf_Export",
    "xlsx": "Calc MS Excel 2007 XML", "xls": "MS Excel 97", "ods": "calc8",
    "pptx": "Impress MS PowerPoint 2007 XML", "ppt": "MS PowerPoint 97", "odp": "impress8",
}
options = lambda **values: tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())
url = lambda name: pathlib.Path(name).resolve().as_uri()


def password_for(ending):
    if not ending.endswith("x"):
        return {"Password": "secret"}
    values = (NamedValue("OOXPassword", "secret"), NamedValue("CryptoType", "Standard"))
    return {"EncryptionData": uno.Any("[]com.sun.star.beans.NamedValue", values)}


pipe = f"pipe,name=errand{os.getpid()};urp;"
office = subprocess.Popen(["soffice", "--headless", "--norestore", f"--accept={pipe}"])
local = uno.getComponentContext()
resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
while True:
    try:
        remote = resolver.resolve(f"uno:{pipe}StarOffice.ComponentContext")
        break
    except NoConnectException:
        if office.poll() is not None:
            sys.exit("LibreOffice did not start.")
        time.sleep(0.1)

desktop = remote.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", remote)
try:
    for source, formats in json.loads(sys.argv[1]).items():
        document = desktop.loadComponentFromURL(url(source), "_blank", 0, options(Hidden=True))
        for ending in formats:
            password = password_for(ending) if ending.startswith("locked.") else {}
            saving = options(FilterName=FILTERS[ending.split(".")[-1]], **password)
            document.storeToURL(url(f"{source.split('.')[0]}.{ending}"), saving)
        document.close(True)
finally:
    desktop.terminate()
    office.wait()
