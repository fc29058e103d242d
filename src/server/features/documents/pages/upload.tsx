import upload from "lucide-static/icons/upload.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { ControlName } from "../../../../policy/compliance/control_id.ts";
import { Hidden, type Html, Icon, Input, Modal, path, t } from "../../../console/mod.ts";

/** A button and its form: for a new document, one that is linked to a control, or a revision. */
export function UploadDialog({ link, replaces }: { link?: ControlName; replaces?: string }): Html {
  const label = replaces ? t("New revision") : t("Upload a document");
  return (
    <>
      <button type="button" class="primary" data-opens aria-haspopup="dialog">
        <Icon svg={upload} />
        {label}
      </button>
      <Modal title={label}>
        <form
          class="form"
          data-upload={replaces ? "PUT" : "POST"}
          data-to={api.uploadDocument.path + (replaces ? path`/${replaces}` : "")}
          data-next={link ? undefined : "/evidence/"}
        >
          <Hidden values={{ links: link && JSON.stringify([link]) }} />
          <Input label={t("File")} name="file" type="file" required />
          <Input
            label={t("Category")}
            name="doc_type"
            hint={t("Your own word for it, such as policy.")}
          />
          <p class="refusal" role="alert" hidden />
          <div class="buttons">
            <button type="button" data-closes>{t("Cancel")}</button>
            <button type="submit" class="primary">{t("Upload")}</button>
          </div>
        </form>
      </Modal>
    </>
  );
}
